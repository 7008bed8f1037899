import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

/**
 * Each client's wire format for tool results and replies. A call is `[tool, args]`, or undefined to end the
 * turn.
 */
const APIS = {
  gemini: {
    parseResults: ({ contents }) =>
      contents.flatMap(({ parts }) => parts.flatMap((part) => part.functionResponse?.response ?? [])),
    buildEvents(call) {
      const part = call ? { functionCall: { name: call[0], args: call[1] } } : { text: 'done' };
      return [{ candidates: [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP' }] }];
    },
  },
  codex: {
    parseResults: ({ input }) =>
      input.filter(({ type }) => type?.endsWith('_output')).map(({ output }) => output),
    buildEvents: (call, step) => [
      { type: 'response.created', response: { id: `r${step}` } },
      { type: 'response.output_item.done', item: buildCodexItem(call, `c${step}`) },
      { type: 'response.completed', response: { id: `r${step}` } },
    ],
  },
};

function buildCodexItem([name, args] = [], id) {
  if (!name)
    return { type: 'message', role: 'assistant', id, content: [{ type: 'output_text', text: 'done' }] };
  if (name === 'apply_patch') return { type: 'custom_tool_call', call_id: id, name, input: args };
  const namespace = name.startsWith('hive_') ? 'mcp__hive' : undefined;
  return { type: 'function_call', call_id: id, name, namespace, arguments: JSON.stringify(args) };
}

/**
 * Starts a mock model server on loopback. `scripts` maps each prompt to an async generator that yields tool
 * calls and receives each result as text. `finished` resolves to the last request of each script.
 */
export async function startScriptedModel(client, scripts, logFile) {
  const api = APIS[client];
  const runs = Object.entries(scripts).map(([prompt, script]) => ({
    prompt,
    steps: script(),
    calls: [],
    ...createDeferred(),
  }));
  const server = createServer(async (request, response) => {
    const rawBody = await text(request);
    const body = JSON.parse(rawBody);
    const results = api.parseResults(body);
    appendFileSync(logFile, `${rawBody}\n`);
    // Interactive Codex also sends structured-output requests, such as for titles, which belong to no script.
    const run = body.text?.format ? undefined : runs.find(({ prompt }) => rawBody.includes(prompt));
    const step = run && (run.calls[results.length] ??= run.steps.next(JSON.stringify(results.at(-1))));
    const call = (await step?.catch(run.reject))?.value;
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of api.buildEvents(call, results.length)) {
      response.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
    if (!call) run?.resolve(rawBody);
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    finished: Promise.all(runs.map(({ promise }) => promise)),
  };
}

/** `Promise.withResolvers`, which Node 20 lacks. */
export function createDeferred() {
  const deferred = {};
  deferred.promise = new Promise((resolve, reject) => Object.assign(deferred, { resolve, reject }));
  return deferred;
}
