// The limits that decide a verdict. They equal those in the generator's limits.py.
export const FILE_BYTES = 16 * 1024 * 1024;
export const NESTING = 64;
export const EVENTS = 10000;
export const INTEGER_DIGITS = 4300;
