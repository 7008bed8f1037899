/** This fraction of the uptime is excluded: its steep growth would inflate the first third and mask a leak. */
const WARM_UP_FRACTION = 0.25;
const MIN_UPTIME_MS = 12 * 60_000;
/** Each level is the minimum over this fraction of the judged period, which filters out uncollected garbage. */
const WINDOW_FRACTION = 0.1;
const MAX_GROWTH_RATIO = 0.6;

/**
 * Judges whether one metric of one process levels off. A healthy daemon grows while V8 compiles and bounded
 * caches fill, but at a decreasing rate, whereas a leak's rate is constant.
 *
 * `samples` are `{uptimeMs, value}` in time order. The verdict is 'levels off' if the growth in the last third of
 * the uptime after warm-up is at most `noiseTolerance`, or at most MAX_GROWTH_RATIO of that in the first third.
 * Otherwise it is 'keeps growing'. With too short an uptime or a gap in `samples`, it is 'not judged'.
 */
export function judgeGrowth(samples, noiseTolerance) {
  const totalUptimeMs = samples.at(-1)?.uptimeMs ?? 0;
  if (totalUptimeMs < MIN_UPTIME_MS)
    return { verdict: 'not judged', reason: `uptime is under ${MIN_UPTIME_MS / 60_000} minutes` };

  const warmUpMs = totalUptimeMs * WARM_UP_FRACTION;
  const windowMs = (totalUptimeMs - warmUpMs) * WINDOW_FRACTION;
  const thirdMs = (totalUptimeMs - warmUpMs - windowMs) / 3;
  const levels = [0, 1, 2, 3].map((index) => {
    const startMs = warmUpMs + index * thirdMs;
    const window = samples.filter(({ uptimeMs }) => uptimeMs >= startMs && uptimeMs <= startMs + windowMs);
    return Math.min(...window.map(({ value }) => value));
  });
  if (!levels.every(Number.isFinite)) return { verdict: 'not judged', reason: 'samples are missing' };

  const [firstGrowth, lastGrowth] = [levels[1] - levels[0], levels[3] - levels[2]];
  return {
    verdict:
      lastGrowth <= Math.max(noiseTolerance, firstGrowth * MAX_GROWTH_RATIO) ? 'levels off' : 'keeps growing',
    reason: `growth is ${firstGrowth.toFixed(1)} in the first third and ${lastGrowth.toFixed(1)} in the last`,
  };
}
