import type { Block, Content, Person } from '../cards/card.ts';
import { type Click, type ClickReply, LOCAL_PERSON, type Page, type WireButton } from '../src/chat/channel.ts';
import { type PageContext, showError } from './context.ts';
import { h, list, toast, type View } from './dom.ts';
import { picture } from './files.ts';
import { formView, type Press } from './form.ts';
import { codeBlock, markdown } from './markdown.ts';
import { pauseButtons } from './tap-guard.ts';

type Part = Block<WireButton>;

/** A block's node is kept while this stays the same, so a form keeps what was typed and a fold stays open. */
const identity = (block: Part): string =>
  block.kind === 'form' ? JSON.stringify(block.fields) : block.kind === 'fold' ? 'fold' : JSON.stringify(block);

type SendClick = (click: Pick<Click, 'button' | 'form'>) => Promise<ClickReply['toast']>;

export function cardView(context: PageContext, sendClick: SendClick): Required<View<Page>> {
  const press: Press = async ({ id }, element, form) => {
    element.disabled = true;
    try {
      const reply = await sendClick({ button: id, form });
      toast(reply.tone, reply.text);
    } catch (error) {
      showError(context.t, error);
    }
    element.disabled = false;
  };
  const title = h('h2');
  const content = h('div', 'content');
  const actions = h('div', 'actions');
  const node = h('article', {}, title, content, actions);
  const showContent = list(content, identity, (block: Part) => blockView(context, block, press));
  const showActions = list(actions, JSON.stringify, (action: WireButton) => ({ node: buttonNode(action, press) }));
  let shown = '';
  return {
    node,
    update(page) {
      const asked = JSON.stringify([page.title, page.content]);
      // The same buttons may now answer another question, so neither a tap nor a key that was on its way may press them.
      if (asked !== shown && page.title.tone === 'waiting') {
        pauseButtons(node);
        node.querySelector<HTMLElement>('.button:focus')?.blur();
      }
      shown = asked;
      node.className = `card ${page.title.tone}`;
      title.textContent = page.title.text;
      showContent(page.content);
      showActions(page.actions);
    },
  };
}

function buttonNode(action: WireButton, press: Press): HTMLElement {
  const node = h('button', { type: 'button', className: `button ${action.style}` }, action.label);
  node.onclick = () => press(action, node);
  // Keep the focus off the button, or a space meant for the message box would press it again.
  node.onmousedown = (event) => event.preventDefault();
  return node;
}

function blockView(context: PageContext, block: Part, press: Press): View<Part> {
  if (block.kind === 'form') return formView(context.t, block.fields, press);
  if (block.kind === 'fold') return foldView(context);
  if (block.kind !== 'row') return { node: contentNode(context, block) };
  const buttons = block.buttons.map((action) => buttonNode(action, press));
  return { node: h('div', 'row', h('p', 'text', block.text), h('div', 'actions', ...buttons)) };
}

function foldView(context: PageContext): View<Part> {
  const summary = h('summary');
  const content = h('div', 'content');
  const show = list(content, identity, (block: Content) => ({ node: contentNode(context, block) }));
  return {
    node: h('details', {}, summary, content),
    update(block) {
      if (block.kind !== 'fold') return;
      summary.textContent = block.title;
      show(block.content);
    },
  };
}

function contentNode(context: PageContext, block: Content): HTMLElement {
  const { t } = context;
  switch (block.kind) {
    case 'markdown':
      return markdown(t, block.text);
    case 'text':
    case 'note':
      return h('p', block.kind, block.text);
    case 'code':
      return codeBlock(t, block.text, block.language);
    case 'facts':
      return h('dl', {}, ...block.rows.flatMap(([label, value]) => [h('dt', {}, label), h('dd', {}, value)]));
    case 'people': {
      const name = (person: Person): string => (person.id === LOCAL_PERSON.id ? t.you : (person.name ?? person.id));
      const people = block.people.map((person) => h('span', 'person', `@${name(person)}`));
      // A mention without text only serves to send a notification, which the page does not do.
      return h('p', { className: 'text', hidden: block.notify && !block.text }, ...people, block.text);
    }
    case 'image':
      return picture(context, block.path, block.alt, () => h('p', 'note', block.alt));
    case 'divider':
      return h('hr');
  }
}
