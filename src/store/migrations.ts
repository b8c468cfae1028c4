/** Each entry takes a document's data one format further. The first takes format 1 to format 2. */
const MIGRATIONS: ((data: unknown) => unknown)[] = [toFormat2];

/** The format of everything in the state folder. */
export const FORMAT = MIGRATIONS.length + 1;

/** Brings a document up to date as it is read. Its file changes only when it is next written. */
export const migrate = (data: unknown, format: number): unknown =>
  MIGRATIONS.slice(format - 1).reduce((older, step) => step(older), data);

function toFormat2(data: unknown): unknown {
  const changes = [renameInEndings, renameInInputs, renameInRun, confirmWorkers, unpackPlanOrigins, qualifyPeople];
  return changes.reduce((older, change) => change(older), data);
}

/** The fields in which format 1 kept a person, or a list of people. */
const PERSON_FIELDS = ['asker', 'by', 'members', 'mentions', 'owners', 'people', 'revising', 'sender'];

/** Format 1 had two channels: the local chat, with its one person, and Feishu. */
export function qualifyPersonId(id: string): string {
  if (id.includes(':')) return id;
  return id === 'local' ? 'web:local' : `feishu:${id}`;
}

const isObject = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

/** Format 2: a person's id begins with the name of their channel. */
function qualifyPeople(value: unknown, field = ''): unknown {
  if (Array.isArray(value)) return value.map((item) => qualifyPeople(item, field));
  // A button's id is a digest of its intent, so changing that would break the buttons of cards already sent.
  if (!isObject(value) || field === 'intent') return value;
  if (PERSON_FIELDS.includes(field) && typeof value.id === 'string') return { ...value, id: qualifyPersonId(value.id) };
  // A file that waits for its text names its sender by id alone.
  if (isObject(value.attachment) && typeof value.sender === 'string') {
    return { ...value, sender: qualifyPersonId(value.sender) };
  }
  return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, qualifyPeople(inner, name)]));
}

/** Format 2: a failed turn, in its session or as a result, says `retryable` where it said `passing`. */
function renameInEndings(data: unknown): unknown {
  return JSON.parse(JSON.stringify(data), (field, value) => {
    if (field !== 'ending' || !isObject(value) || !('passing' in value)) return value;
    const { passing, ...ending } = value;
    return { ...ending, retryable: passing };
  });
}

/** Format 2: the inbox and a chat's held messages say `input` for `entry`, and a click says `card` for `letter`. */
function renameInInputs(data: unknown): unknown {
  if (!isObject(data)) return data;
  const { entry, ...rest } = data;
  if (Array.isArray(data.held)) return { ...data, held: data.held.map(renameInInputs) };
  if (!isObject(entry)) return data;
  const { letter, ...input } = entry;
  return { ...rest, input: input.kind === 'click' ? { ...input, card: letter } : input };
}

const RENAMED_FAULTS: Record<string, string> = { passing: 'retryable', cut: 'interrupted' };

/** Format 2: two of a run's faults and its `loose` flag have plainer names. */
function renameInRun(data: unknown): unknown {
  if (!isObject(data) || !Array.isArray(data.queue) || !Array.isArray(data.log)) return data;
  const { loose, ...run } = data;
  return JSON.parse(JSON.stringify({ ...run, outsideWorkspace: loose }), (field, value) =>
    field === 'fault' || field === 'cause' ? (RENAMED_FAULTS[value] ?? value) : value,
  );
}

/** Format 2: a planning turn, in its session or as a result, no longer packs three values into `origin.ref`. */
function unpackPlanOrigins(data: unknown): unknown {
  if (!isObject(data)) return data;
  const { turns, origin } = data;
  if (Array.isArray(turns)) return { ...data, turns: turns.map(unpackPlanOrigins) };
  if (!isObject(origin) || origin.kind !== 'clawspec-plan') return data;
  const [ref, upTo, repairs] = String(origin.ref).split(' ');
  return { ...data, origin: { ...origin, ref, data: { upTo: Number(upTo), repairs: Number(repairs) } } };
}

/** Format 2: the turns of `cs-work` and of a `/code` builder say that they were confirmed, so they may edit in any mode. */
function confirmWorkers(data: unknown): unknown {
  if (!isObject(data) || !Array.isArray(data.turns) || !/^(clawspec-|crew\/)/.test(String(data.role))) return data;
  const confirm = (turn: unknown): unknown => {
    if (!isObject(turn) || !isObject(turn.origin) || !isObject(turn.policy)) return turn;
    const builds = turn.origin.kind === 'run' && turn.policy.kind !== 'folder';
    return builds ? { ...turn, policy: { ...turn.policy, confirmed: true } } : turn;
  };
  return { ...data, turns: data.turns.map(confirm) };
}
