const numbersIn = (version: string): number[] => version.match(/\d+/g)?.map(Number) ?? [];

/** Compares only the numbers, so `3.10` is newer than `3.9a`. `localeCompare` would load megabytes of locale data. */
export function isOlder(version: string, other: string): boolean {
  const own = numbersIn(version);
  const gaps = numbersIn(other).map((number, at) => (own[at] ?? 0) - number);
  return (gaps.find((gap) => gap !== 0) ?? 0) < 0;
}
