import { expect } from 'vitest';

/** Asserts one error on stderr that matches `message`, exit code `expectedCode`, empty stdout and no stack trace. */
export function expectCliError({ code, stdout, stderr }, message, expectedCode = 1) {
  expect(stderr).toMatch(message);
  expect(stderr.match(/^hive: /gm)).toHaveLength(1);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect({ code, stdout }).toEqual({ code: expectedCode, stdout: '' });
}
