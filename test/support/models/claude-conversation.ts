// Reads a Messages API request: which prompt it answers, and how far its chain of directives has come.

const TASK_FINISHED = '@@say TASK FINISHED';

const blocksOf = (content) => (typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []));

const textsOf = (content) =>
  blocksOf(content)
    .filter((block) => block.type === 'text')
    .map((block) => block.text.replace(/<system-reminder>[\s\S]*?<\/system-reminder>/g, '').trim())
    .filter(Boolean);

/** A finished background task wakes the model with a message that holds only a reminder. */
const isTaskNotification = ({ content }) =>
  blocksOf(content).every((block) => block.type === 'text') && JSON.stringify(content).includes('<task-notification>');

/** Walks back to the newest prompt, noting the newest tool result on the way. */
export function readTurn(messages) {
  const turn = { prompt: '', toolResult: undefined, nextStep: 0, turnKey: '' };
  for (const [position, message] of [...messages.entries()].reverse()) {
    if (message.role !== 'user') continue;
    const texts = textsOf(message.content);
    if (isTaskNotification(message)) texts.unshift(TASK_FINISHED);
    if (texts.length > 0) {
      // A slash command arrives as two blocks: its invocation, then its body.
      const isCommand = texts.at(-2)?.startsWith('<command-message>');
      turn.prompt = unwrapPastes(isCommand ? commandLine(texts.at(-2)) : texts.at(-1));
      turn.turnKey = `${position}|${turn.prompt}`;
      break;
    }
    const result = blocksOf(message.content).findLast((block) => block.type === 'tool_result');
    if (result && !turn.toolResult) {
      turn.toolResult = { text: textsOf(result.content).join('\n'), isError: result.is_error === true };
      turn.nextStep = Number(/_step(\d+)$/.exec(result.tool_use_id)?.[1] ?? Infinity) + 1;
    }
  }
  return turn;
}

const unwrapPastes = (text) => text.replace(/\s*<\/?pasted_content[^>]*>\s*/g, ' ').trim();

function commandLine(invocation) {
  const tag = (name) => new RegExp(`<${name}>([\\s\\S]*?)</${name}>`).exec(invocation)?.[1] ?? '';
  return `${tag('command-name')} ${tag('command-args')}`.trim();
}

export const isSideRequest = (body, prompt) =>
  !body.tools?.length || /^(\[SUGGESTION MODE|CRITICAL: Respond with TEXT ONLY)/.test(prompt);

export function sideAnswer(body) {
  const properties = body.output_config?.format?.schema?.properties;
  if (!properties) return body.tools?.length ? '<summary>Stub summary.</summary>' : 'Stub';
  const samples = { string: 'Stub', boolean: false, number: 0, integer: 0, array: [] };
  const entries = Object.entries(properties).map(([name, { type }]) => [name, samples[type] ?? null]);
  return JSON.stringify(Object.fromEntries(entries));
}
