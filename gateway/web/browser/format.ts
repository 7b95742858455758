const TENTHS = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });

export const number = (value: number): string => TENTHS.format(value);
export const percent = (share: number): string => `${Math.round(100 * share)}%`;
export const duration = (ms: number): string => (ms < 999.5 ? `${Math.round(ms)} ms` : `${number(ms / 1000)} s`);
export const counted = (count: number, noun: string): string => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
