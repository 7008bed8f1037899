import { createTestEnvironment } from '../support/environment.js';

export const LINES = 'one\ntwo\nthree\nfour\nfive\n';

export async function mountTestRepo({ files, flags } = {}) {
  const testEnvironment = createTestEnvironment();
  const repo = await testEnvironment.createRepo({ files: { 'a.txt': LINES, 'b.txt': LINES, ...files } });
  return { testEnvironment, ...(await testEnvironment.mountRepo(repo, flags)) };
}
