import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { hostMessage, machineMessage, PROTOCOL_VERSION } from '../../src/protocol/messages.ts';

test('the schemas change only with the protocol version', () => {
  const schemas = [machineMessage, hostMessage].map((schema) =>
    z.toJSONSchema(schema, { unrepresentable: 'any' }),
  );
  const digest = createHash('sha256').update(JSON.stringify(schemas)).digest('hex').slice(0, 16);
  expect(`${PROTOCOL_VERSION}:${digest}`).toMatchInlineSnapshot(`"4:465dce33420e4237"`);
});
