/**
 * Variables for the user's identity, configuration and transport. Other `GIT_*` variables could override the
 * repo, index or date.
 */
const INHERITED_VARIABLES =
  /^GIT_((AUTHOR|COMMITTER)_(NAME|EMAIL)|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM|COUNT|KEY_\d+|VALUE_\d+)|ATTR_NOSYSTEM|EXEC_PATH|ALLOW_PROTOCOL|(SSH|SSL|HTTP|PROXY|LFS)\w*)$/;

/** Returns an environment that disables prompts, pathspec magic and message translation. */
export function buildGitEnvironment(): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !name.startsWith('GIT_') || INHERITED_VARIABLES.test(name),
  );
  return {
    ...Object.fromEntries(inherited),
    GIT_TERMINAL_PROMPT: '0',
    GIT_ASKPASS: '',
    SSH_ASKPASS_REQUIRE: 'never',
    GCM_INTERACTIVE: 'never',
    GIT_LITERAL_PATHSPECS: '1',
    GIT_OPTIONAL_LOCKS: '0',
    // Replace refs are not shared with peers.
    GIT_NO_REPLACE_OBJECTS: '1',
    LANGUAGE: 'C',
  };
}

/** Configuration overrides for every Git command. */
export const BASE_CONFIG = [
  'core.hooksPath=/dev/null',
  'core.fsmonitor=false',
  'i18n.commitEncoding=UTF-8',
  'i18n.logOutputEncoding=UTF-8',
];
