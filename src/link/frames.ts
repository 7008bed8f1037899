// A frame holds a stream index and the next bytes of that stream. A stream is a series of
// length-prefixed messages, so a frame holds many short messages or part of a long one. Order is per stream.
export const HEADER_BYTES = 1;
/** A length prefix is never split between frames. */
export const LENGTH_BYTES = 4;
export const MAX_FRAME_BYTES = 64 * 1024;

export const STREAMS = ['ordinary', 'bulk'] as const;
export type Stream = (typeof STREAMS)[number];
