import * as z from 'zod';
import { Task } from '../../schemas.ts';

const flag = z.boolean().optional();
const text = z.string().optional();

const TurnFields = z.object({
  id: z.string(),
  /** `resting`: the agent has stopped, but something may yet wake it. */
  phase: z.enum(['sent', 'working', 'resting']),
  /** The kind of its policy. Absent for a turn at the desk. */
  policy: text,
  command: text,
  /** Claude Code's own ids for the prompts that make up this turn, the latest last. */
  promptIds: z.array(z.string()),
  /** The text of its latest stop. */
  answer: text,
  /** The model's API failed for good, according to the transcript. */
  failure: z.object({ kind: z.string(), message: z.string(), resetsAt: z.number().optional() }).optional(),
  /** What was typed at the desk during the turn. Claude Code runs it afterwards, or joins it to a tool result. */
  typedAtDesk: z.array(z.string()).default([]),
  /** A prompt from the desk that the main agent is answering while this turn waits for its subagents. */
  aside: z.object({ promptId: z.string(), text: z.string() }).optional(),
  /** The wake-up that has the very text of this turn's prompt, and must not be mistaken for it. */
  sameAsJob: text,
  /** The prompts with which jobs began this turn. Claude Code runs those that come due together as one. */
  wokenBy: z.array(z.string()).optional(),
  /** The paths of the Read calls that the transcript has shown no result for yet, by call. */
  reads: z.record(z.string(), z.string()).optional(),
  /** The model has written a line or called a tool. */
  spoke: flag,
  ranCommand: flag,
  /** More than one stop is possible, so the turn ends when the program falls idle. */
  waitsForIdle: flag,
  /** Text was steered in: `typed` until Claude Code reports it. */
  steered: z.enum(['typed', 'taken']).optional(),
  /** Subagents were running at the last stop. */
  subagents: flag,
  /** The second Enter that Claude Code asked for has been pressed. */
  confirmed: flag,
});

/** A turn that an earlier version of larkmux left running. */
const EarlierTurn = TurnFields.omit({ promptIds: true })
  .extend({ promptId: text, answers: z.array(z.string()), lingers: flag, steering: flag, background: flag })
  .transform(
    ({ promptId, answers, lingers, steering, background, ...turn }): AgentTurn => ({
      ...turn,
      promptIds: promptId ? [promptId] : [],
      answer: answers.filter(Boolean).join('\n\n') || undefined,
      waitsForIdle: lingers,
      steered: steering ? 'typed' : undefined,
      subagents: turn.subagents || background,
    }),
  );

/** A tool call that has passed the gate and not yet finished. */
const OpenCall = z.object({
  name: z.string(),
  /** A digest of its input. */
  input: z.string(),
  subagent: z.boolean(),
  /** For a subagent's command: which subagent, and the command line. */
  agent: text,
  command: text,
  /** A shell line in the text of a command or skill. */
  inline: flag,
  request: text,
  /** Its request waits for a person. */
  asking: flag,
});

const AgentJob = z.object({
  id: z.string(),
  kind: z.enum(['command', 'subagent', 'wake-up']),
  title: z.string(),
  /** The turn that started it, and that turn's policy. */
  turn: z.string(),
  policy: text,
  /** The subagent that started it, which its end wakes first. */
  agent: text,
  /** The file that a command prints to. */
  output: text,
  dueAt: z.number().optional(),
  recurring: flag,
  /** A wake-up made by `ScheduleWakeup`, which has no id of Claude Code's and is not restored by a resume. */
  selfPaced: flag,
  /** It seems to be gone: the last stop did not list it, or its output says that it was killed. */
  unlisted: flag,
  /** It was stopped from the chat, so it must not wake the agent. */
  muted: flag,
  /** An ended job is remembered, since Claude Code may still wake for it. */
  ended: flag,
  /** Claude Code has told the agent of its end. */
  notified: flag,
});

/** A block of text from the main agent that has not been reported yet. */
const Written = z.object({
  id: z.string(),
  promptId: z.string(),
  text: z.string(),
  /** A tool call follows, so this is not an answer. */
  beforeCall: flag,
});

/** What a restarted bot needs to adopt the program. */
export const Notes = z.object({
  program: z
    .object({
      pid: z.number(),
      serverPid: z.number(),
      launchedAt: z.number(),
      model: text,
      /** The chat's last prompt wanted Claude Code's own `auto` mode. */
      auto: z.boolean(),
    })
    .optional(),
  /** Claude Code's own pid, which is not the pane's under a wrapper script. Known once it can take a prompt. */
  ready: z.number().optional(),
  /** The commands that the program has loaded. */
  commands: z.array(z.string()).default([]),
  conversation: text,
  /** Where the agent's shell has moved to. */
  cwd: text,
  /** How far the tokens of each transcript have been counted. */
  counted: z.record(z.string(), z.object({ offset: z.number(), message: text })).default({}),
  /** How far the main transcript has been read for messages, and whose prompt's rows come next. */
  transcript: z.object({ path: z.string(), offset: z.number(), promptId: z.string() }).optional(),
  written: z.array(Written).default([]),
  /** The `!` commands typed at the desk, by prompt id. They raise no hook of their own. */
  shellInputs: z.record(z.string(), z.string()).default({}),
  turn: z.union([TurnFields, EarlierTurn]).optional(),
  previous: z.object({ id: z.string(), promptId: text, policy: text, answer: text, stopped: z.boolean() }).optional(),
  /** The prompt by which a muted job last tried to wake the agent. */
  mutedPrompt: text,
  /** The last chat turn that the program took. */
  taken: text,
  calls: z.record(z.string(), OpenCall).default({}),
  jobs: z.array(AgentJob).default([]),
  dialog: text,
  tasks: z.record(z.string(), Task).default({}),
  /** The last event handled, which a crash may have left in the spool. */
  handled: text,
});

export type Notes = z.infer<typeof Notes>;
export type AgentTurn = z.infer<typeof TurnFields>;
export type AgentJob = z.infer<typeof AgentJob>;
export type OpenCall = z.infer<typeof OpenCall>;

export const emptyNotes = (): Notes => Notes.parse({});
