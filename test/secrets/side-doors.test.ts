import { pino } from 'pino';
import WebSocket from 'ws';
import { requestCard } from '../../cards/request.ts';
import { systemClock } from '../../src/clock.ts';
import { ownCheckout } from '../../src/projects/checkout.ts';
import { StateMachine } from '../../src/sessions/machine/machine.ts';
import { newRecord } from '../../src/sessions/record.ts';
import { Requests } from '../../src/sessions/requests.ts';
import { addressOf } from '../local/api.ts';
import { inShop } from '../support/shop.ts';
import { expect, test, until } from '../support/test.ts';

const KEY = 'q7Zk2Vx9Lm4Tb8Rw1Hc6Np3Ys5Df0Gj';

test("a secret in a question is hidden in the toast that quotes it, and in the page's overview", async ({
  bot,
  chat,
}) => {
  await inShop(bot, chat, { files: { '.gitignore': '.env\n', '.env': `TOKEN=${KEY}\n` } });
  const options = ['One', 'Two'].map((label) => ({ label, description: label }));
  const questions = [{ question: `Where does ${KEY} go?`, header: 'Key', multiSelect: true, options }];
  const card = await chat.ask(`@@tool AskUserQuestion ${JSON.stringify({ questions })}`, { button: '提交' });
  const { toast } = await chat.click(card, '提交', { form: {} });
  expect(toast.content).toContain('Where does [secret] go?');

  const [origin, token] = addressOf(bot).split('/#token=');
  const updates = [];
  const page = new WebSocket(`${origin.replace('http', 'ws')}/api/updates`, ['larkmux', token]);
  page.on('message', (data) => updates.push(String(data)));
  expect(await until(() => updates.find((update) => update.includes('overview')))).toContain('Where does [secret] go?');
  page.terminate();
  expect(updates.join()).not.toContain(KEY.slice(0, 8));
});

test('an edit that could not be reviewed is put to people without its diff', async () => {
  const checkout = ownCheckout({ name: 'shop', path: '/shop' });
  const record = newRecord({ id: 's', chat: 'c', checkout, agent: 'claude', role: 'main' }, 0);
  const machine = new StateMachine(record, systemClock, { store() {}, storeFailed() {}, perform() {}, changed() {} });
  const requests = new Requests({
    machine,
    permissions: { review: () => Promise.reject(new Error('the disk has gone')) },
    gate: { refusal: () => undefined },
    sandboxOffers: { helpsForFirstTime: () => false },
    log: pino({ enabled: false }),
  });
  const diff = '@@ -1,2 +1,2 @@\n host=db.internal\n-port=1\n+port=2\n';
  const call = { id: 'e', name: 'Edit', kind: 'edit', detail: '', paths: ['/shop/local.ini'], diff };
  machine.dispatch({ type: 'request', id: 'r', ask: { kind: 'permission', call } });
  await requests.review('r');

  const card = requestCard('en', { ...requests.open[0], session: 's', where: '', folder: '/shop' });
  expect(JSON.stringify(card)).toContain('local.ini');
  expect(JSON.stringify(card)).not.toContain('db.internal');
  expect(card.actions.map(({ label }) => label)).toEqual(['Allow', 'Deny']);
});
