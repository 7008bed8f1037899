import { Packr } from 'msgpackr';
import { z } from 'zod';
import { MAX_PACK_BYTES } from '../core/limits.ts';

const MIB = 1024 * 1024;
/** Fits the largest pack plus the path list sent with it. */
export const MAX_MESSAGE_BYTES = MAX_PACK_BYTES + 32 * MIB;

const MESSAGEPACK_BIN32 = 0xc6;

const packr = new Packr({ useRecords: false, structuredClone: false });

export type Schema<Message> = z.ZodType<Message> & z.ZodDiscriminatedUnion;
export type Decoded<Message> = { readonly message: Message } | { readonly problem: string };

/** An encoded message, as a list of chunks. */
export type Encoded = readonly Uint8Array[];

/** Caches the last result, so that a broadcast is encoded once. */
let lastEncoded: { readonly message: object; readonly encoded: Encoded } | undefined;

export function encode(message: object): Encoded {
  if (lastEncoded?.message === message) return lastEncoded.encoded;
  const encoded = encodeWithoutCopy(message) ?? [pack(message)];
  if (getEncodedLength(encoded) > MIB) queueMicrotask(() => (lastEncoded = undefined));
  lastEncoded = { message, encoded };
  return encoded;
}

export function getEncodedLength(encoded: Encoded): number {
  return encoded.reduce((sum, chunk) => sum + chunk.length, 0);
}

/** The result has its own buffer. A shared one would be retained while this message is queued for a slow peer. */
function pack(message: object): Uint8Array {
  const packed = packr.pack(message);
  if (packed.length <= MIB) return new Uint8Array(packed);
  // Otherwise `packr` would retain its enlarged buffer indefinitely.
  packr.useBuffer(Buffer.allocUnsafeSlow(8192));
  return packed;
}

/** References a payload over 1 MiB in the last field of `message`, since copying it would block the event loop. */
function encodeWithoutCopy(message: object): Encoded | undefined {
  const [field, payload] = Object.entries(message).at(-1)!;
  if (!(payload instanceof Uint8Array) || payload.length <= MIB) return undefined;
  // Null encodes as one trailing byte, which is replaced by the payload's bin32 header.
  const header = Buffer.alloc(5, MESSAGEPACK_BIN32);
  header.writeUInt32BE(payload.length, 1);
  return [pack({ ...message, [field]: null }).subarray(0, -1), header, payload];
}

export function decode<Message>(schema: Schema<Message>, bytes: Uint8Array): Decoded<Message> {
  try {
    const value: unknown = packr.unpack(bytes);
    const parsed = getValidator(schema, value).safeParse(value);
    if (parsed.success) return { message: parsed.data };
    const [issue] = parsed.error.issues;
    return { problem: `${issue?.path.join('.') || 'message'}: ${issue?.message}`.slice(0, 500) };
  } catch {
    return { problem: 'it is not MessagePack' };
  }
}

const compiledValidators = new Map<z.ZodType, z.ZodType>();

/** Compiled validators are several times faster. Each is compiled on first use, to keep startup fast. */
function getValidator<Message>(schema: Schema<Message>, value: unknown): z.ZodType<Message> {
  const type = (value as { type?: unknown } | null)?.type;
  const option: z.ZodType | undefined = z.getDiscriminatedOption(schema, type as never);
  if (!option) return schema;
  if (!compiledValidators.has(option)) compiledValidators.set(option, z.compile(option));
  return compiledValidators.get(option) as z.ZodType<Message>;
}
