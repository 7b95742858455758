import { expect, test } from "vitest";
import { parseWorkingHours } from "../../scaler/working-hours.ts";

test.for<[string, string, boolean]>([
  ["Mon-Fri 08:00-19:00 Europe/Berlin", "Mon, 15 Jan 2024 06:59 GMT", false],
  ["Mon-Fri 08:00-19:00 Europe/Berlin", "Mon, 15 Jan 2024 07:00 GMT", true],
  ["Mon-Fri 08:00-19:00 Europe/Berlin", "Mon, 15 Jan 2024 18:00 GMT", false],
  ["Mon-Fri 08:00-19:00 Europe/Berlin", "Mon, 15 Jul 2024 06:00 GMT", true],
  ["Mon-Fri 08:00-19:00 Europe/Berlin", "Sat, 20 Jan 2024 12:00 GMT", false],
  ["Mon 8:00-19:00 Pacific/Auckland", "Sun, 14 Jan 2024 20:00 GMT", true],
  ["sun-thu 00:00-24:00 UTC", "Sun, 14 Jan 2024 00:00 GMT", true],
  ["sun-thu 00:00-24:00 UTC", "Fri, 19 Jan 2024 12:00 GMT", false],
  ["Mon,Wed-Thu 09:00-17:00 UTC", "Tue, 16 Jan 2024 12:00 GMT", false],
])("%s, at %s, is %s", ([hours, moment, expected]) => {
  expect(parseWorkingHours(hours)(new Date(moment))).toBe(expected);
});

test.for([
  ["Mon-Fri 08:00-19:00", "look like"],
  ["Weekdays 08:00-19:00 UTC", '"Weekdays" is neither'],
  ["Mon-Fri 22:00-06:00 UTC", "on the same day"],
  ["Mon-Fri 08:00-19:00 Europe/Berlim", "Europe/Berlim"],
])("%s is refused", ([hours, message]) => {
  expect(() => parseWorkingHours(hours)).toThrow(message);
});
