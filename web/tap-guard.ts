/** Long enough to see that something else is under the finger, and shorter than it takes to read a request. */
const SETTLE_MS = 1000;
const BUTTONS = '.card .button';

const settling = new WeakMap<Element, number>();
let places = new Map<Element, DOMRect>();

/** The style sheet lets taps pass through a button that is marked like this. */
function pause(button: Element): void {
  clearTimeout(settling.get(button));
  button.ariaDisabled = 'true';
  const timer = window.setTimeout(() => button.removeAttribute('aria-disabled'), SETTLE_MS);
  settling.set(button, timer);
}

/** For when buttons have come into view, or changed their meaning, without moving. */
export function pauseButtons(within: Element = document.body): void {
  for (const button of within.querySelectorAll(BUTTONS)) pause(button);
}

const measure = (): Map<Element, DOMRect> =>
  new Map([...document.querySelectorAll(BUTTONS)].map((button) => [button, button.getBoundingClientRect()]));

/** Pauses the buttons that are new or have moved. Call it after scrolling the page for the reader. */
export function noticeMoves(): void {
  const before = places;
  places = measure();
  for (const [button, now] of places) {
    const was = before.get(button);
    if (!was || Math.hypot(now.x - was.x, now.y - was.y) > now.height / 2) pause(button);
  }
}

/** Keeps a tap from landing on a card's button that has only just arrived where the finger is. */
export function guardTaps(onIgnored: () => void): void {
  new MutationObserver(noticeMoves).observe(document.body, { childList: true, subtree: true });
  // Buttons that move because the reader scrolls need no pause.
  const remember = (): void => {
    places = measure();
  };
  document.addEventListener('scroll', remember, true);
  document.addEventListener('pointerdown', ({ clientX: x, clientY: y, target }) => {
    const card = target instanceof Element ? target.closest('.card') : null;
    for (const button of card?.querySelectorAll('[aria-disabled]') ?? []) {
      const { left, right, top, bottom } = button.getBoundingClientRect();
      if (x < left || x > right || y < top || y > bottom) continue;
      // Someone who keeps tapping has not read the card yet, so the pause starts again.
      pause(button);
      onIgnored();
    }
  });
}
