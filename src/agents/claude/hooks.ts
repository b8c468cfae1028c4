import { join } from 'node:path';
import * as z from 'zod';
import { prompt } from '../../assets.ts';
import { PERL, perlString, usesPerl } from '../../perl.ts';
import { shellWord } from '../../tmux/syntax.ts';
import { withoutGuard } from './sandbox/shell.ts';

const BackgroundTask = z.object({
  id: z.string().default(''),
  type: z.string(),
  description: z.string().default(''),
  command: z.string().transform(withoutGuard).optional(),
});

const ToolInput = z
  .record(z.string(), z.unknown())
  .catch({})
  .transform(
    (input): Record<string, unknown> =>
      typeof input.command === 'string' ? { ...input, command: withoutGuard(input.command) } : input,
  );

const Cron = z.object({
  id: z.string(),
  prompt: z.string(),
  recurring: z.boolean().optional(),
  next_fire_at: z.number().optional(),
});

/**
 * The fields that larkmux reads, of every kind of hook. An open request is known by a digest of these, also across
 * an upgrade, so a new field must have no default.
 */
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
  tool_input: ToolInput,
  tool_response: z.unknown().optional(),
  error: z.string().catch(''),
  last_assistant_message: z.string().catch(''),
  background_tasks: z.array(BackgroundTask).catch([]),
  mcp_server_name: z.string().optional(),
  message: z.string().optional().catch(undefined),
  requested_schema: z.unknown().optional(),
  session_crons: z.array(Cron).optional().catch(undefined),
});

export type Hook = z.infer<typeof Hook>;

export const replyTo = (hook: Hook, output: object): object => ({
  hookSpecificOutput: { hookEventName: hook.hook_event_name, ...output },
});

export const refusal = (hook: Hook, reason?: string): object =>
  replyTo(hook, { permissionDecision: 'deny', permissionDecisionReason: reason });

/** Claude Code waits while these are written, so they reach the spool in order. */
const SPOOLED = [
  'SessionStart',
  'PostToolUseFailure',
  'Stop',
  'StopFailure',
  'SubagentStop',
  'PreCompact',
  'PostCompact',
];

/**
 * Any hook that Claude Code waits for makes a tool call about a fifth slower. So it does not wait while the results of
 * its most frequent tools are written, and one may reach the spool after the stop that follows it.
 */
export const REPORTED_LATE = ['Bash', 'Edit', 'Write', 'Grep', 'Glob'];

/** Close to the longest that a JavaScript timer can wait. */
const WAIT_SECONDS = 24 * 24 * 3600;

/** A hook that times out lets the call through, so the gate gives up first, after about a day. */
const GATE_TRIES = 86_400;
const GATE_ANSWER_SECONDS = 600;

const allBut = (...tools: string[]): string => `^(?!(${tools.join('|')})$)`;

export interface HookPaths {
  spool: string;
  script: string;
  quickGate: string;
  notes: string;
  /** What marks a prompt as coming from a stopped job, one text a line. */
  muted: string;
  /** The same for wake-ups, whose prompts look like typed ones. */
  wakeUps: string;
  /** What the agent is told with its next prompt. */
  news: string;
}

export const pathsIn = (dir: string): HookPaths => ({
  spool: join(dir, 'events'),
  script: join(dir, 'hook.sh'),
  quickGate: join(dir, 'gate.pl'),
  notes: join(dir, 'claude.json'),
  muted: join(dir, 'muted'),
  wakeUps: join(dir, 'wake-ups'),
  news: join(dir, 'news'),
});

/** The `hooks` part of the settings. Only the reads that match one of the `gatedReads` rules raise a hook. */
export function hookSettings(paths: HookPaths, gatedReads: string[]): Record<string, unknown> {
  const [spool, script, muted, news] = [paths.spool, paths.script, paths.muted, paths.news].map(shellWord);
  const hook = (...lines: string[]): object => ({ type: 'command', command: lines.join('; '), timeout: WAIT_SECONDS });
  const run = (...lines: string[]): unknown => [{ hooks: [hook(...lines)] }];
  // Shell built-ins and one `cat`. A reused pid must not overwrite an unread event, and a full disk is waited out.
  const read = 'body=$(cat)';
  const write = [
    `f=${spool}/$$-$PPID`,
    'while [ -e "$f" ]; do f=$f-; done',
    `until printf '%s\\n' "$body" >"$f"; do kill -0 $PPID && sleep 1 || exit 1; done`,
  ];
  // Before the write, since the bot changes the list when it hears of the prompt.
  const block = shellWord(JSON.stringify({ decision: 'block', reason: prompt('claude-halted') }));
  const turnAwayMuted = [
    `if [ -s ${muted} ] && printf '%s' "$body" | grep -qFf ${muted}; then echo ${block}`,
    `elif [ -s ${news} ]; then cat ${news}; : >${news}; fi`,
  ];
  const client = usesPerl() ? `LC_ALL=C PERL5OPT= PERLIO= ${PERL} -C0 ${shellWord(paths.quickGate)}` : `sh ${script}`;
  const gate = hook(`${client} gate $PPID || exit 2`);
  const unawaited = { ...hook(read, ...write), async: true };
  const request = run(`exec sh ${script} request $PPID`);
  return {
    ...Object.fromEntries(SPOOLED.map((event) => [event, run(read, ...write)])),
    UserPromptSubmit: run(read, ...turnAwayMuted, ...write),
    PreToolUse: [
      { matcher: allBut('Read'), hooks: [gate] },
      { matcher: 'Read', hooks: gatedReads.map((rule) => ({ ...gate, if: rule })) },
    ],
    MessageDisplay: [{ hooks: [unawaited] }],
    PostToolUse: [
      { matcher: REPORTED_LATE.join('|'), hooks: [unawaited] },
      // The transcript tells of reads.
      { matcher: allBut('Read', ...REPORTED_LATE), hooks: [hook(read, ...write)] },
    ],
    PreSkillShellCommand: [{ hooks: [gate] }],
    PermissionRequest: request,
    Elicitation: request,
  };
}

/** The script of the hooks that wait for the bot's answer, through as many restarts as it takes. */
export const hookScript = (paths: HookPaths, bot: { curl: string; socket: string; session: string }): string => `
body=$(cat)
url="http://larkmux/claude/$1?session=${bot.session}"
if [ "$1" = gate ]; then limit=${GATE_ANSWER_SECONDS}; else limit=0 url="$url&nonce=$$-$(date +%s)"; fi

prompt_id() { grep -o '"prompt_id":"[^"]*"' | cut -d '"' -f 4; }

# The prompts that were typed, and not raised by a job, since the bot stopped. Oldest first.
typed() (
  cd ${shellWord(paths.spool)} && ls -tr | xargs cat | grep -F '"hook_event_name":"UserPromptSubmit"' |
    grep -vF -e '"prompt":"<task-notification>' -f ${shellWord(paths.wakeUps)} | prompt_id
)

# True if this call cannot be the chat's work: nothing of the chat's is going, or its prompt was typed at the desk.
at_desk() {
  fields=$(sed -n 's/^{"guard":"\\([^"]*\\)","chat":"\\([^"]*\\)","desk":"\\([^"]*\\)".*/\\1:\\2:\\3/p' ${shellWord(paths.notes)})
  [ -n "$fields" ] || return 1
  guard=\${fields%%:*} desk=\${fields##*:} chat=\${fields#*:}
  chat=\${chat%:*}
  [ "$guard" = sent ] && chat=$(typed | head -n 1)
  id=$(printf '%s' "$body" | prompt_id | head -n 1)
  [ -n "$id" ] && [ "$id" != "$chat" ] || return 1
  [ -z "$guard" ] && return 0
  case $body in *'"agent_id":"'*) return 1 ;; esac
  [ "$id" = "$desk" ] || typed | grep -qxF "$id"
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

/**
 * Every tool call waits for the gate, and Perl starts several times sooner than curl. So this asks the bot once, and
 * leaves anything short of a whole answer to the script above.
 */
export function quickGateScript(paths: HookPaths, bot: { socket: string; session: string }): string {
  return String.raw`undef $/;
my $body = <STDIN>;
my ($AF_UNIX, $SOCK_STREAM) = (1, 1);
$SIG{PIPE} = $SIG{ALRM} = sub {};
alarm ${GATE_ANSWER_SECONDS};
if (socket(BOT, $AF_UNIX, $SOCK_STREAM, 0) && connect(BOT, pack('S Z*', $AF_UNIX, ${perlString(bot.socket)}))) {
  my $call = "POST /claude/gate?session=${bot.session} HTTP/1.0\r\nContent-Length: " . length($body) . "\r\n\r\n$body";
  my $reply = '';
  if (syswrite(BOT, $call) == length $call) { 1 while sysread(BOT, $reply, 65536, length $reply) }
  my ($size, $answer) = $reply =~ /\AHTTP\S+ 200 .*?Content-Length: (\d+).*?\r\n\r\n(.+)/s;
  if ($size && $size == length $answer) { print $answer; exit !close STDOUT }
}
alarm 0;
close BOT;
open(SCRIPT, '|-', '/bin/sh', ${perlString(paths.script)}, @ARGV) or exit 2;
print SCRIPT $body;
exit !close SCRIPT;
`;
}
