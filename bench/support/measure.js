export function measureMs(task) {
  const startedAt = performance.now();
  task();
  return performance.now() - startedAt;
}

export function computeMedian(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export function computeGeometricMean(values) {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
}

export function computePercentile(values, fraction) {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * fraction) - 1];
}

/**
 * Runs each workload on each candidate in rotation, and returns the medians of `measure`, indexed as
 * `[candidate][workload]`. Skips rounds that would exceed `budgetMs`. Round 0 is a warm-up, and counts only if
 * it is the only round.
 */
export async function runInterleaved({ candidates, workloads, rounds, budgetMs = Infinity }, measure) {
  const samples = candidates.map(() => workloads.map(() => []));
  const startedAt = performance.now();
  for (let round = 0; round <= rounds; round++) {
    const elapsedMs = performance.now() - startedAt;
    if (round > 0 && elapsedMs + elapsedMs / round > budgetMs) {
      const completedRounds = round === 1 ? 'one cold round' : `${round - 1} of ${rounds} warm rounds`;
      console.log(`The time budget allowed ${completedRounds}. Raise --seconds for more.\n`);
      break;
    }
    for (const [workloadIndex, workload] of workloads.entries()) {
      for (let offset = 0; offset < candidates.length; offset++) {
        const candidateIndex = (offset + round) % candidates.length;
        samples[candidateIndex][workloadIndex].push(
          await measure(candidates[candidateIndex], workload, round),
        );
      }
    }
  }
  return samples.map((row) => row.map((values) => computeMedian(values.slice(values.length > 1 ? 1 : 0))));
}

/** Formats `value` with at least three digits, or as "-" if the candidate was skipped or timed out. */
export function formatNumber(value) {
  if (!Number.isFinite(value)) return '-';
  return value.toFixed(value >= 100 ? 0 : value >= 10 ? 1 : 2);
}

const createTargetFormatter = (comparisonLabel, isMet) => (value, target) => [
  formatNumber(value),
  `${comparisonLabel} ${target}${Number.isNaN(value) ? '' : isMet(value, target) ? ': met' : ': MISSED'}`,
];
/** Each returns two table cells: `value`, and `target` with whether it was met. */
export const formatAtMost = createTargetFormatter('at most', (value, target) => value <= target);
export const formatAtLeast = createTargetFormatter('at least', (value, target) => value >= target);

/** Prints a Markdown table. The first row is the header. */
export function printTable([header, ...body]) {
  const rows = [header, header.map((_, columnIndex) => (columnIndex === 0 ? '---' : '--:')), ...body];
  const widths = header.map((_, columnIndex) => Math.max(...rows.map((row) => row[columnIndex].length)));
  const padCell = (cell, columnIndex) =>
    columnIndex === 0 ? cell.padEnd(widths[0]) : cell.padStart(widths[columnIndex]);
  for (const row of rows) console.log(`| ${row.map(padCell).join(' | ')} |`);
}
