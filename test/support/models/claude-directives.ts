// Turns `@@` directives into the steps of a reply.

const DATABASE_QUESTION = {
  question: 'Which database should we use?',
  header: 'Database',
  multiSelect: false,
  options: [
    { label: 'PostgreSQL', description: 'Relational server' },
    { label: 'SQLite', description: 'Single file' },
    { label: 'Redis', description: 'In memory' },
  ],
};

const FEATURES_QUESTION = {
  question: 'Which features do you want?',
  header: 'Features',
  multiSelect: true,
  options: [
    { label: 'Auth', description: 'Sign-in and sessions' },
    { label: 'Search', description: 'Full-text search' },
    { label: 'Export', description: 'CSV download' },
  ],
};

const DEFAULT_PLAN = '# Plan\n\n1. Add the endpoint\n2. Add a test';

export function parseSteps(source, body) {
  const start = source.indexOf('@@');
  if (start < 0) return [{ text: `ECHO: ${source.slice(0, 200)}` }];
  return source
    .slice(start)
    .split(' ;; ')
    .flatMap((directive) => {
      const [name, rest] = splitWord(directive.trim());
      return expand(name, rest, body);
    });
}

function expand(name, rest, body) {
  const [first, tail] = splitWord(rest);
  const ask = (...questions) => ({ tool: 'AskUserQuestion', input: { questions } });
  const write = (file_path, text) => ({ tool: 'Write', input: { file_path, content: `${newlines(text)}\n` } });
  switch (name) {
    case '@@say':
      return { text: `${newlines(rest)}\n` };
    case '@@stream':
      return Array.from({ length: Number(first) }, (_, i) => ({ wait: Number(tail), text: `line ${i + 1}\n` }));
    case '@@sleep':
      return { wait: Number(first) };
    case '@@hold':
      return { hold: true };
    case '@@http':
      return { status: Number(first), times: tail ? Number(tail) : Infinity };
    case '@@bash':
      return { tool: 'Bash', input: { command: rest, description: 'Run the scripted command' } };
    case '@@write':
      return write(first, tail);
    case '@@ask':
      return ask(DATABASE_QUESTION);
    case '@@askmulti':
      return ask(FEATURES_QUESTION);
    case '@@askmany':
      return ask(DATABASE_QUESTION, FEATURES_QUESTION);
    case '@@plan':
      return [
        { tool: 'EnterPlanMode', input: {} },
        write(planFilePath(body), rest || DEFAULT_PLAN),
        { tool: 'ExitPlanMode', input: {} },
      ];
    case '@@agent':
      return {
        tool: 'Agent',
        input: {
          description: 'Scripted subtask',
          subagent_type: 'general-purpose',
          prompt: rest.replaceAll(' ;;; ', ' ;; '),
          run_in_background: true,
        },
      };
    case '@@tool':
      return { tool: first, input: JSON.parse(tail || '{}') };
    default:
      return { text: `UNKNOWN DIRECTIVE: ${name}\n` };
  }
}

/** The CLI names the plan file in a reminder once plan mode is on. */
const planFilePath = (body) =>
  JSON.stringify(body.messages)
    .match(/\/[^\s"\\`]*\/plans\/[\w-]+\.md/g)
    ?.at(-1);

const splitWord = (text) => /^(\S*)\s*([\s\S]*)$/.exec(text).slice(1);

const newlines = (text) => text.replaceAll('\\n', '\n');
