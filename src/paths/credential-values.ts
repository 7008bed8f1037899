const PLACEHOLDER_WORDS = ['example', 'sample', 'dummy', 'fake', 'mock', 'test', 'your', 'change', 'replace'];
/** Lowercase, capitalized or uppercase only, so that a long random token rarely matches by chance. */
const PLACEHOLDER_WORD = new RegExp(
  PLACEHOLDER_WORDS.flatMap((word) => [
    word,
    word[0]!.toUpperCase() + word.slice(1),
    word.toUpperCase(),
  ]).join('|'),
);
const FILLER = /x{5}|X{5}|\.{3}/;
const SEQUENCE = /abcdefg|abc123|0123456|1234567|4567890|9876543|deadbeef|(.)\1{9}/i;
const REPETITION = /^(.{1,16})\1+$/;
const HEXADECIMAL = /^[0-9a-f-]+$/i;
const ALGORITHM_NAME =
  /(ed|x|curve)(25519|448)|(sha|aes|rsa|hs|rs|es)(128|256|384|512|2048)|x509|pkcs\d+|base64/gi;
const LETTER_RUN = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g;
const UNPRONOUNCEABLE = /^[^aeiouy]+$|[^aeiouy]{5}|q[^ul]/i;
/** Identifiers and paths consist mostly of words, with few numbers between them. */
const MIN_WORD_RATIO = 0.6;
const MAX_NUMBER_COUNT = 3;
const MIN_DISTINCT_CHARS = 8;

/** Whether `value` stands in for a credential, as `YOUR_TOKEN` does. */
export function isPlaceholder(value: string): boolean {
  return PLACEHOLDER_WORD.test(value) || FILLER.test(value);
}

/** Whether `value` looks generated, unlike an identifier, a path or a typed sequence such as `1234567`. */
export function isRandomValue(value: string): boolean {
  if (!/\d/.test(value) || !/[a-z]/i.test(value) || new Set(value).size < MIN_DISTINCT_CHARS) return false;
  if (isPlaceholder(value) || SEQUENCE.test(value) || REPETITION.test(value)) return false;
  return HEXADECIMAL.test(value) || !consistsOfWords(value);
}

function consistsOfWords(value: string): boolean {
  const text = value.replace(ALGORITHM_NAME, 'Name');
  if ((text.match(/\d+/g) ?? []).length > MAX_NUMBER_COUNT) return false;
  const words = (text.match(LETTER_RUN) ?? []).filter((run) => run.length > 2 && !UNPRONOUNCEABLE.test(run));
  return words.join('').length >= MIN_WORD_RATIO * text.replace(/[\W_]/g, '').length;
}

/** The password in `encoded`, if that is the Base64 of `user:password`. */
export function decodeBasicPassword(encoded: string): string | undefined {
  return /^[!-9;-~]*:([!-~]+)$/.exec(Buffer.from(encoded, 'base64').toString('latin1'))?.[1];
}
