import type { Tone } from '../cards/card.ts';
import type { PageWords } from '../cards/page.ts';
import type { Overview } from '../src/channels/web/protocol.ts';
import { type PageContext, showError } from './context.ts';
import { button, type DomChild, h, list, type View } from './dom.ts';

type Request = Overview['requests'][number];
type State = keyof PageWords['states'];

export const TONES: Record<State, Tone> = {
  starting: 'working',
  working: 'working',
  executing: 'working',
  background: 'working',
  waiting: 'waiting',
  limited: 'waiting',
  'waiting-user': 'waiting',
  blocked: 'failed',
  stale: 'failed',
  completed: 'done',
  idle: 'neutral',
  asleep: 'neutral',
  paused: 'neutral',
  cancelled: 'neutral',
};

export const heading = (name: string, tone: Tone, label: string): HTMLElement =>
  h('div', 'heading', h('b', {}, name), h('span', `badge ${tone}`, label));

const detail = (text: string | undefined): DomChild => text && h('p', {}, text);

/** Sessions, runs and open requests of every chat. `reveal` goes to a request's card. */
export function overviewView(context: PageContext, reveal: (request: Request) => void): Required<View<Overview>> {
  const { t } = context;
  const node = h('aside', { ariaLabel: t.overview });

  function section<T>(title: string, empty: string, item: (value: T) => HTMLElement): (values: T[]) => void {
    const items = h('div', 'items');
    node.append(h('section', {}, h('h2', {}, title), items, h('p', 'empty', empty)));
    return list(items, JSON.stringify, (value: T) => ({ node: item(value) }));
  }

  const requests = section(t.requests, t.noRequests, (request: Request) =>
    button(
      'item',
      () => reveal(request),
      heading(request.from, 'waiting', t.kinds[request.kind]),
      detail(request.summary),
    ),
  );
  const sessions = section(t.sessions, t.noSessions, (session: Overview['sessions'][0]) =>
    h(
      'div',
      'item',
      heading(session.name, TONES[session.state], t.states[session.state]),
      detail(session.activity),
      ...session.jobs.map((job) => detail(`↳ ${job}`)),
      h(
        'div',
        'heading',
        detail(`${session.agent} · ${session.project}`),
        session.terminal && button('chip', () => openTerminal(context, session.name), t.terminal),
      ),
    ),
  );
  const runs = section(t.runs, t.noRuns, ({ title, project, state, progress }: Overview['runs'][0]) =>
    h(
      'div',
      'item',
      heading(title, TONES[state], t.states[state]),
      detail(progress ? `${project} · ${progress.done}/${progress.total}` : project),
      progress && h('progress', { max: progress.total || 1, value: progress.done }),
    ),
  );
  return {
    node,
    update(overview) {
      requests(overview.requests);
      sessions(overview.sessions);
      runs(overview.runs);
    },
  };
}

async function openTerminal({ api, t }: PageContext, session: string): Promise<void> {
  // Opened during the click itself, or Safari blocks it.
  const tab = window.open();
  try {
    const { path } = await api.post<{ path: string }>('terminals', { session });
    (tab ?? window).location.assign(new URL(path, location.href));
  } catch (error) {
    tab?.close();
    showError(t, error);
  }
}
