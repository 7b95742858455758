/** The ways in which a worker avoids work. All are always on; the benchmark turns them off to weigh each one. */
export const ALL_LEVERS = {
  /** Cut the prompt where the content says, so that nearby cursors share it. */
  stillWindows: true,
  /** Answer from a suggestion that the user is typing out. */
  typeThrough: true,
  /** Keep the caches of more editors and places than there are slots. */
  parking: true,
  /** End a suggestion where it repeats itself or the code below. */
  cleanEndings: true,
};

export type Levers = typeof ALL_LEVERS;
