import { OPTIONAL_ACTIONS } from './actions.js';
import { FAULTS } from './faults.js';
import { GIT_ACTIONS } from './git-actions.js';

const MOVE_ACTIONS = ['remove', 'rename', 'renameDirectory', 'fileToDirectory'];
/** Actions that locks do not serialize, so a conflict or a merge commit is valid. */
const UNSERIALIZED_ACTIONS = [
  ...MOVE_ACTIONS,
  'create',
  'externalEdit',
  'pasteSecret',
  ...Object.keys(GIT_ACTIONS),
];

/** Swarm testing: each run enables a random subset of features, or those in `only`. */
export function createPlan(random, only) {
  const drawFeatures = (names, probability) =>
    names.filter((name) => (only ? only.includes(name) : random.drawBoolean(probability)));
  const actions = drawFeatures(Object.keys(OPTIONAL_ACTIONS), random.pick([0.1, 0.2, 0.4]));
  const faults = drawFeatures(Object.keys(FAULTS), random.pick([0, 0.2, 0.3, 0.5, 0.7]));
  const variants = drawFeatures(['noCommit', 'largeFile', 'filter'], 0.12);
  // A filtered save that is never committed reaches no other machine, so another machine may edit the old text.
  const hidesSaves = variants.includes('noCommit') && variants.includes('filter');
  return {
    machineCount: 2 + random.drawInteger(2),
    steps: 3 + random.drawInteger(25),
    maxStepIntervalMs: random.pick([50, 500, 1500, 4000]),
    quietMs: random.pick([200, 1000]),
    faultProbability: random.pick([0.15, 0.35]),
    actions,
    faults,
    variants,
    movesFiles: actions.some((name) => MOVE_ACTIONS.includes(name)),
    isSerialized:
      faults.length === 0 && !hidesSaves && !actions.some((name) => UNSERIALIZED_ACTIONS.includes(name)),
  };
}
