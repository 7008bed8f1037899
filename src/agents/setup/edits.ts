import { UserError } from '../../core/errors.ts';
import { insertJsonValue, removeJsonValue, getJsonValue } from './json-edit.ts';
import { detectNewline } from './newline.ts';

/** Adds or removes Hive's part of one file. The text `''` means a missing file, or one to delete. */
export interface ConfigEdit {
  /** Relative to the repo's root, or starting with `~/`. */
  readonly file: string;
  readonly label: string;
  add(text: string): string;
  remove(text: string): string;
}

/** Adds one entry to each event's hook list. An existing entry that runs `hive hook` is left unchanged. */
export function createHookListsEdit(
  file: string,
  entries: Record<string, object>,
  requiredFields: Record<string, unknown> = {},
): ConfigEdit {
  const getHookList = (text: string, event: string): unknown[] =>
    [getJsonValue(text, ['hooks', event]) ?? []].flat();
  const runsHive = (entry: unknown): boolean => /\bhive hook\b/.test(JSON.stringify(entry));
  /** Returns the JSON path of Hive's entry, or of its hook within an entry that also has the user's hooks. */
  const findHiveHookPath = (text: string, event: string): (string | number)[] | undefined => {
    const index = getHookList(text, event).findIndex(runsHive);
    if (index < 0) return undefined;
    const group = [getJsonValue(text, ['hooks', event, index, 'hooks'])].flat();
    return ['hooks', event, index, ...(group.length > 1 ? ['hooks', group.findIndex(runsHive)] : [])];
  };
  return createJsonEdit(file, 'hooks', requiredFields, {
    add: (text) =>
      Object.entries(entries).reduce(
        (edited, [event, entry]) =>
          findHiveHookPath(edited, event) ? edited : insertJsonValue(edited, ['hooks', event, -1], entry),
        text,
      ),
    remove: (text) =>
      Object.keys(entries).reduce(
        (edited, event) => removeJsonValue(edited, findHiveHookPath(edited, event) ?? []),
        text,
      ),
  });
}

export function createMcpServerEdit(file: string, server: object, key = 'mcpServers'): ConfigEdit {
  const path = [key, 'hive'];
  const startsHive = (text: string): boolean =>
    /\bhive\b.*"mcp"/.test(JSON.stringify(getJsonValue(text, path) ?? ''));
  return createJsonEdit(
    file,
    'MCP server',
    {},
    {
      add(text) {
        if (getJsonValue(text, path) === undefined) return insertJsonValue(text, path, server);
        if (startsHive(text)) return text;
        throw new UserError('it has another MCP server named "hive"');
      },
      remove: (text) => (startsHive(text) ? removeJsonValue(text, path) : text),
    },
  );
}

/** A section between two markers, appended to the file. `buildBody` receives the text outside the section. */
export function createMarkedSectionEdit(
  file: string,
  label: string,
  [begin, end]: readonly [string, string],
  buildBody: (rest: string, oldSection: string) => string | undefined,
): ConfigEdit {
  const splitAtMarkers = (text: string): [before: string, section: string, after: string] => {
    const [from, to] = [text.indexOf(begin), text.indexOf(end)];
    if (from < 0 && to < 0) return [text, '', ''];
    if (from < 0 || to < from) throw new UserError(`it needs both "${begin}" and "${end}", or neither`);
    return [text.slice(0, from), text.slice(from, to + end.length), text.slice(to + end.length)];
  };
  return {
    file,
    label,
    add(text) {
      const [before, oldSection, after] = splitAtMarkers(text);
      const lines = buildBody(before + after, oldSection);
      if (lines === undefined) return text;
      const newline = detectNewline(text);
      const section = `${begin}\n${lines}\n${end}`.replaceAll('\n', newline);
      return oldSection ? before + section + after : `${text}${text && newline}${section}${newline}`;
    },
    remove(text) {
      const [before, oldSection, after] = splitAtMarkers(text);
      if (!oldSection) return text;
      const rest = after.replace(/^\r?\n/, '');
      return before.replace(rest ? /(?<=\n)\r?\n$/ : /\r?\n$/, '') + rest;
    },
  };
}

/** A file that Hive generates entirely, recognized by its first line. */
export function createWholeFileEdit(file: string, label: string, content: string): ConfigEdit {
  const isGeneratedByHive = (text: string): boolean =>
    text.startsWith(content.slice(0, content.indexOf('\n')));
  return {
    file,
    label,
    add(text) {
      if (text === '' || isGeneratedByHive(text)) return content.replaceAll('\n', detectNewline(text));
      throw new UserError('it was not written by Hive');
    },
    remove: (text) => (isGeneratedByHive(text) ? '' : text),
  };
}

function createJsonEdit(
  file: string,
  label: string,
  requiredFields: Record<string, unknown>,
  edit: Pick<ConfigEdit, 'add' | 'remove'>,
): ConfigEdit {
  const fields = Object.entries(requiredFields);
  return {
    file,
    label,
    add: (text) =>
      edit.add(
        fields.reduce(
          (edited, [key, value]) =>
            getJsonValue(edited, [key]) === undefined ? insertJsonValue(edited, [key], value) : edited,
          text.trim() === '' ? '{}\n' : text,
        ),
      ),
    remove(text) {
      const rest = text.trim() === '' ? text : edit.remove(text);
      return rest !== text && rest.replace(/\s/g, '') === JSON.stringify(requiredFields) ? '' : rest;
    },
  };
}
