const DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
const SHAPE = /^\s*(\S+)\s+(\d\d?):([0-5]\d)-(\d\d?):([0-5]\d)\s+(\S+)\s*$/;

export type WorkingHours = (moment: Date) => boolean;

/** Reads `Mon-Thu,Sat 08:00-19:00 Europe/Berlin`. */
export function parseWorkingHours(text: string): WorkingHours {
  const [, dayList, fromHour, fromMinute, toHour, toMinute, timeZone] = SHAPE.exec(text) ?? [];
  if (dayList === undefined) throw new Error("Working hours look like 'Mon-Fri 08:00-19:00 Europe/Berlin'.");
  const days = dayList.split(",").flatMap(daysIn);
  const from = minutesOf(fromHour, fromMinute);
  const to = minutesOf(toHour, toMinute);
  if (from >= to || to > 24 * 60) throw new Error("Working hours must end after they start, on the same day.");

  const clock = new Intl.DateTimeFormat("en-US", {
    timeZone,
    weekday: "short",
    hour: "numeric",
    minute: "numeric",
    hourCycle: "h23",
  });
  return (moment) => {
    const parts = new Map(clock.formatToParts(moment).map(({ type, value }) => [type, value.toLowerCase()]));
    const minutes = minutesOf(parts.get("hour"), parts.get("minute"));
    return days.includes(parts.get("weekday") ?? "") && from <= minutes && minutes < to;
  };
}

const minutesOf = (hour?: string, minute?: string) => Number(hour) * 60 + Number(minute);

/** A range may run over the week's end, as Sun-Thu does. */
function daysIn(range: string): string[] {
  const [, first = "", last = first] = /^(\w+)(?:-(\w+))?$/.exec(range.toLowerCase()) ?? [];
  if (!DAYS.includes(first) || !DAYS.includes(last)) {
    throw new Error(`"${range}" is neither a day such as Mon nor a range such as Mon-Fri.`);
  }
  const fromFirst = [...DAYS, ...DAYS].slice(DAYS.indexOf(first));
  return fromFirst.slice(0, fromFirst.indexOf(last) + 1);
}
