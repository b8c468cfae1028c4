import * as z from 'zod';
import { prompt } from '../../assets.ts';
import { digest } from '../../store/store.ts';
import { shellWord } from '../../tmux/syntax.ts';

/** The fields that larkmux reads, of every kind of hook. */
export const Hook = z.object({
  hook_event_name: z.string(),
  session_id: z.string(),
  transcript_path: z.string().default(''),
  cwd: z.string().optional(),
  prompt_id: z.string().default(''),
  /** Set when a subagent is acting. */
  agent_id: z.string().optional(),
  agent_transcript_path: z.string().optional(),
  permission_mode: z.string().optional(),
  source: z.string().optional(),
  prompt: z.string().default(''),
  message_id: z.string().optional(),
  index: z.number().default(0),
  delta: z.string().default(''),
  tool_name: z.string().default(''),
  tool_use_id: z.string().default(''),
  tool_input: z.record(z.string(), z.unknown()).catch({}),
  tool_response: z.unknown().optional(),
  error: z.string().catch(''),
  last_assistant_message: z.string().catch(''),
  background_tasks: z.array(z.object({ type: z.string() })).catch([]),
});

export type Hook = z.infer<typeof Hook>;

/** Each of these costs Claude Code a process, so a plain turn raises only three: prompt, text and stop. */
const SPOOLED = [
  'SessionStart',
  'UserPromptSubmit',
  'MessageDisplay',
  'PostToolUse',
  'PostToolUseFailure',
  'Stop',
  'StopFailure',
  'SubagentStop',
  'PreCompact',
  'PostCompact',
];

/** Close to the longest that a JavaScript timer can wait. */
const WAIT_SECONDS = 24 * 24 * 3600;

/** A hook that times out lets the call through, so the gate gives up first, after about a day. */
const GATE_TRIES = 86_400;
const GATE_ANSWER_SECONDS = 600;

export const sessionKey = (dir: string): string => digest(dir);

export interface HookPaths {
  spool: string;
  script: string;
  state: string;
}

/** The `hooks` part of the settings. */
export function hookSettings({ spool, script }: HookPaths): Record<string, unknown> {
  const run = (command: string): unknown => [{ hooks: [{ type: 'command', command, timeout: WAIT_SECONDS }] }];
  // Shell built-ins and one `cat`. A reused pid must not overwrite an unread event, and a full disk is waited out.
  const write = [
    `body=$(cat); f=${shellWord(spool)}/$$-$PPID`,
    'while [ -e "$f" ]; do f=$f-; done',
    `until printf '%s\\n' "$body" >"$f"; do kill -0 $PPID && sleep 1 || exit 1; done`,
  ].join('; ');
  const gate = run(`sh ${shellWord(script)} gate $PPID || exit 2`);
  return {
    ...Object.fromEntries(SPOOLED.map((event) => [event, run(write)])),
    PreToolUse: gate,
    PreSkillShellCommand: gate,
    PermissionRequest: run(`exec sh ${shellWord(script)} request $PPID`),
  };
}

/** The script of the hooks that wait for the bot's answer, through as many restarts as it takes. */
export const hookScript = (paths: HookPaths, bot: { curl: string; socket: string; session: string }): string => `
body=$(cat)
url="http://larkmux/claude/$1?session=${bot.session}"
if [ "$1" = gate ]; then limit=${GATE_ANSWER_SECONDS}; else limit=0 url="$url&nonce=$$-$(date +%s)"; fi

prompt_id() { grep -o '"prompt_id":"[^"]*"' | cut -d '"' -f 4; }

# The prompts typed since the bot stopped, oldest first.
typed() (
  cd ${shellWord(paths.spool)} && ls -tr | xargs cat |
    grep -F '"hook_event_name":"UserPromptSubmit"' | grep -vF '"prompt":"<task-notification>' | prompt_id
)

# True if no chat turn is running, or if this call belongs to a prompt typed at the desk after it.
at_desk() {
  chat=$(sed -n 's/^{"guard":"\\([^"]*\\)".*/\\1/p' ${shellWord(paths.state)}) || return 1
  [ -z "$chat" ] && return 0
  case $body in *'"agent_id":"'*) return 1 ;; esac
  [ "$chat" = sent ] && chat=$(typed | head -n 1)
  id=$(printf '%s' "$body" | prompt_id | head -n 1)
  [ -n "$id" ] && [ "$id" != "$chat" ] && typed | grep -qxF "$id"
}

tries=0
while kill -0 "$2" 2>/dev/null; do
  if reply=$(printf '%s' "$body" |
    ${shellWord(bot.curl)} -q -sf -m $limit --noproxy '*' --unix-socket ${shellWord(bot.socket)} -H Expect: --data-binary @- "$url"); then
    printf '%s' "$reply"
    exit 0
  fi
  tries=$((tries + 1))
  if [ "$1" = gate ]; then
    at_desk && exit 0
    [ $tries -gt ${GATE_TRIES} ] && break
  fi
  if [ $tries -lt 50 ]; then sleep 0.2; else sleep 1; fi
done
[ "$1" = gate ] || exit 1
echo ${shellWord(prompt('claude-unreachable'))} >&2
exit 2
`;
