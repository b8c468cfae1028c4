// What the local page and the bot say to each other. The page bundles this file, so it imports only types.
import type { Lang } from '../../../cards/wording.ts';
import type { Attachment, Page } from '../../chat/channel.ts';

export const MAX_TEXT_LENGTH = 100_000;
export const MAX_FILE_BYTES = 50 * 2 ** 20;
export const MAX_FILES = 10;
/** For the main chat, and for each topic. */
export const HISTORY_LENGTH = 300;

/** A browser's WebSocket can set no header, so it offers this subprotocol and then its token as a second one. */
export const SUBPROTOCOL = 'larkmux';

export interface SharedFile {
  kind: Attachment['kind'];
  key: string;
  name: string;
  bytes: number;
}

/** What the person at the page sends. Sending one `id` twice makes one message. */
export interface Post {
  id: string;
  text: string;
  files: SharedFile[];
  replyTo?: string;
  /** The id of the message that opened its topic. Absent in the main chat. */
  topic?: string;
}

/** One message of the local chat. In a `page`, an image's `path` is the key of one of `files`. */
export interface HistoryItem extends Post {
  order: number;
  at: number;
  from: 'person' | 'bot';
  page?: Page;
  /** Set on a `/topic` message: the title of the topic that it opened, which goes by this message's id. */
  opens?: string;
}

export interface Overview {
  /** The local chat's topics, and every other topic or chat that has a branch. Newest first. */
  topics: {
    /** Set for the local chat's own, which the page can open. */
    id?: string;
    title: string;
    project?: string;
    branch?: string;
    state: Overview['sessions'][number]['state'];
    pullRequest?: { url: string; number: number; state: 'open' | 'merged' | 'closed' };
  }[];
  sessions: {
    name: string;
    agent: string;
    project: string;
    state: 'starting' | 'idle' | 'working' | 'waiting' | 'limited' | 'background' | 'asleep';
    /** The running turn's prompt. */
    activity?: string;
    /** What it has running outside a turn. */
    jobs: string[];
    /** Whether it has a tmux session at this moment. */
    terminal: boolean;
  }[];
  runs: {
    title: string;
    project: string;
    state: 'idle' | 'executing' | 'waiting-user' | 'blocked' | 'stale' | 'completed' | 'paused' | 'cancelled';
    progress?: { done: number; total: number };
  }[];
  requests: {
    /** The session's name, or the run's title. */
    from: string;
    kind: 'permission' | 'question' | 'plan' | 'trust' | 'dialog' | 'blocked';
    summary: string;
    /** Its card's id in the outbox. */
    card: string;
    /** The message that holds its card, once that is sent. */
    message?: string;
  }[];
}

/** All that the page shows beside the messages. */
export interface PageState {
  lang: Lang;
  commands: { name: string; summary: string }[];
  overview: Overview;
}

/** Each connection starts with `state` and `history`, so a page that reconnects has missed nothing. */
export type Update =
  ({ type: 'state' } & PageState) | { type: 'history'; entries: HistoryItem[] } | { type: 'entry'; entry: HistoryItem };
