import { expect, onTestFinished, test, vi } from 'vitest';
import { judgeGrowth } from '../../scripts/soak/growth-verdict.js';
import { checkGrowth } from '../../scripts/soak/resource-usage.js';

const NOISE_TOLERANCE = 2;

/** Samples `getValue(minute)` every 2 seconds for `uptimeMinutes`. */
function generateSamples(uptimeMinutes, getValue) {
  return Array.from({ length: uptimeMinutes * 30 }, (_, index) => {
    const uptimeMs = (index + 1) * 2000;
    return { uptimeMs, value: getValue(uptimeMs / 60_000) };
  });
}

const computeSteadyLeak = (minute) => 30 + minute / 2;
const computeCacheFill = (minute) => 50 - 30 * Math.exp(-minute / 15);
const computeGarbage = (minute) => 20 * (minute % 1);

test.each(
  [
    ['constant usage', 20, () => 30, 'levels off'],
    ['decreasing usage', 20, (minute) => 60 - minute, 'levels off'],
    ['a bounded cache that is still filling', 20, computeCacheFill, 'levels off'],
    ['a bounded cache that is full', 90, computeCacheFill, 'levels off'],
    ['a late step within the noise tolerance', 20, (minute) => (minute < 16 ? 30 : 32), 'levels off'],
    ['a garbage collection sawtooth', 20, (minute) => 30 + computeGarbage(minute), 'levels off'],
    ['a spike in the last samples', 20, (minute) => (minute < 19.5 ? 30 : 80), 'levels off'],
    ['a steady leak', 20, computeSteadyLeak, 'keeps growing'],
    ['a slow steady leak in a long run', 240, (minute) => 30 + minute / 20, 'keeps growing'],
    [
      'a steady leak after steep startup growth',
      20,
      (minute) => Math.min(minute * 20, computeSteadyLeak(minute)),
      'keeps growing',
    ],
    [
      'a steady leak under a sawtooth',
      20,
      (minute) => computeSteadyLeak(minute) + computeGarbage(minute),
      'keeps growing',
    ],
    [
      'a steady leak beside a filling cache',
      90,
      (minute) => computeSteadyLeak(minute) + computeCacheFill(minute),
      'keeps growing',
    ],
    ['a leak that starts late', 20, (minute) => 30 + Math.max(0, minute - 13), 'keeps growing'],
    ['an accelerating leak', 20, (minute) => 30 + minute ** 2 / 20, 'keeps growing'],
    ['a fast leak at the minimum uptime', 12, (minute) => 30 + minute, 'keeps growing'],
    ['a fast leak below the minimum uptime', 11, (minute) => 30 + minute, 'not judged'],
    ['no samples', 0, () => 30, 'not judged'],
  ].map(([name, uptimeMinutes, getValue, expected]) => ({ name, uptimeMinutes, getValue, expected })),
)('$name: $expected', ({ uptimeMinutes, getValue, expected }) => {
  expect(judgeGrowth(generateSamples(uptimeMinutes, getValue), NOISE_TOLERANCE).verdict).toBe(expected);
});

test('a gap in the samples is not judged', () => {
  const samples = generateSamples(20, computeSteadyLeak).filter(({ uptimeMs }) => uptimeMs > 10 * 60_000);
  expect(judgeGrowth(samples, NOISE_TOLERANCE)).toEqual({
    verdict: 'not judged',
    reason: 'samples are missing',
  });
});

test('the soak fails for a leaking daemon, and prints "not judged" for a recently restarted one', () => {
  const log = vi.spyOn(console, 'log').mockImplementation(() => {});
  onTestFinished(() => log.mockRestore());
  const generateUsage = (name, pid, uptimeMinutes) =>
    generateSamples(uptimeMinutes, computeSteadyLeak).map(({ uptimeMs, value }) => ({
      name,
      pid,
      uptimeMs,
      rssMib: 120,
      heapMib: value,
      fdCount: 47,
    }));
  const samples = [
    ...generateUsage('ann', 1, 20),
    ...generateUsage('ben', 2, 19),
    ...generateUsage('ben', 3, 1),
  ];

  expect(checkGrowth([{ name: 'ann' }, { name: 'ben' }], samples)).toEqual([
    expect.stringContaining('ann, live heap MiB: keeps growing'),
  ]);
  expect(log).toHaveBeenCalledWith('ben, live heap MiB: not judged (uptime is under 12 minutes)');
});
