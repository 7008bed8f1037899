import { parentPort, workerData } from 'node:worker_threads';
import { type PackedRefUpdate, verifyPack } from './verify-pack.ts';

parentPort?.postMessage(await verifyPack(workerData as PackedRefUpdate));
