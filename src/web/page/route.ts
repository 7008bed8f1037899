import { useEventValue } from './hooks.ts';

/** Selects the content of the main view. Stored in the URL fragment, so that history navigation and reload work. */
export interface Route {
  readonly file?: string;
  /** If set, shows the latest diff of `file` instead of its content. */
  readonly diff?: string;
  readonly item?: string;
}

export function useRoute(): Route {
  return Object.fromEntries(
    new URLSearchParams(useEventValue(window, 'hashchange', () => location.hash.slice(1))),
  );
}

export function formatRouteHash(route: Route): string {
  return `#${new URLSearchParams({ ...route })}`;
}
