/**
 * A scripted stand-in for the Gemini API, good enough to drive the real Gemini CLI without a model.
 *
 *   const gemini = await useGemini(sandbox);   // before the bot starts
 *   ...
 *   await gemini.close();
 *
 * It takes the directives of the Codex model: @@say, @@bash, @@write, @@sleep, @@stream and @@http.
 * `requests` holds { body, model, prompt, toolResults } for each call that could run them.
 */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { writeFiles } from '../sandbox.ts';
import { remainingSteps } from './codex-directives.ts';

const SETTINGS = {
  security: { auth: { selectedType: 'gemini-api-key' } },
  model: { name: 'gemini-2.5-pro' },
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
  tools: { useRipgrep: false },
};

/** Starts the model and points the sandbox's Gemini CLI at it. */
export async function useGemini(sandbox) {
  const requests = [];
  const server = createServer((req, res) => handle(req, res, requests).catch(() => res.destroy()));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  writeFiles(sandbox.home, { '.gemini/settings.json': JSON.stringify(SETTINGS) });
  Object.assign(sandbox.env, {
    GOOGLE_GEMINI_BASE_URL: `http://127.0.0.1:${server.address().port}`,
    GEMINI_API_KEY: 'dummy-key',
  });
  return {
    requests,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

async function handle(req, res, requests) {
  const body = await json(req);
  const sendJson = (status, value) =>
    res.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(value));
  if (req.url.includes(':countTokens')) return sendJson(200, { totalTokens: 100 });
  if (!req.url.includes(':streamGenerateContent')) return sendJson(200, chunk({ text: '{}' }, 'STOP'));

  const request = { body, model: /models\/(.*):/.exec(req.url)[1], ...readTurn(body.contents) };
  requests.push(request);
  const hangUp = new AbortController();
  res.on('close', () => hangUp.abort());
  const wait = (ms) => sleep(Number(ms), undefined, { signal: hangUp.signal });
  const send = (part, finishReason) => {
    if (!res.headersSent) res.writeHead(200, { 'content-type': 'text/event-stream' });
    res.write(`data: ${JSON.stringify(chunk(part, finishReason))}\n\n`);
  };

  for (const { name, arg } of remainingSteps(request.prompt, request, true)) {
    const [, first, rest] = /^(\S*)\s*([\s\S]*)$/.exec(arg);
    if (name === 'http') return sendJson(Number(arg), { error: { code: Number(arg), message: `stub error ${arg}` } });
    if (name === 'bash' || name === 'write') {
      const write = { name: 'write_file', args: { file_path: first, content: `${newlines(rest)}\n` } };
      send({ functionCall: name === 'write' ? write : { name: 'run_shell_command', args: { command: arg } } });
      break;
    }
    if (name === 'sleep') await wait(arg);
    else if (name !== 'stream') send({ text: name === 'say' ? newlines(arg) : `unknown directive: ${name}` });
    else
      for (let line = 1; line <= Number(first); line++) await wait(rest).then(() => send({ text: `line ${line}\n` }));
  }
  send({ text: '' }, 'STOP');
  res.end();
}

/** The latest text from the user, and the tool results that followed it. */
function readTurn(contents) {
  const parts = contents.filter(({ role }) => role === 'user').flatMap((content) => content.parts);
  const at = parts.findLastIndex((part) => part.text);
  const results = parts.slice(at + 1).flatMap((part) => part.functionResponse?.response ?? []);
  return { prompt: parts[at]?.text ?? '', toolResults: results.map(({ output, error }) => output ?? error) };
}

const chunk = (part, finishReason) => ({
  candidates: [{ content: { role: 'model', parts: [part] }, finishReason }],
  usageMetadata: { promptTokenCount: 100, candidatesTokenCount: 10, totalTokenCount: 110 },
});

const newlines = (text) => text.replaceAll('\\n', '\n');
