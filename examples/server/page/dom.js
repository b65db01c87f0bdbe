/** @typedef {Node | string | false | null | undefined} Child */

/**
 * Makes an element. A string among the children becomes a text node, so nothing that an agent says can become markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {Child[]} children
 * @returns {NoInfer<HTMLElementTagNameMap[Tag]>}
 */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const child of children) if (child) made.append(child);
  return made;
}

/** @type {WeakMap<Element, unknown[]>} */
const drawnFrom = new WeakMap();

/**
 * Keeps one child for each item, and draws only those whose inputs have changed. The rest keep their focus,
 * their selection and what was typed in them. The view keeps the identity of all that an event leaves alone.
 * @template Item
 * @param {Element} parent
 * @param {readonly Item[]} items
 * @param {(item: Item, old: Element | undefined) => Element} draw May change the old child and return it.
 * @param {(item: Item) => unknown[]} inputsOf
 */
export function drawList(parent, items, draw, inputsOf = (item) => [item]) {
  const children = [...parent.children];
  for (const [index, item] of items.entries()) {
    const old = children[index];
    const inputs = inputsOf(item);
    if (old && drawnFrom.get(old)?.every((input, place) => input === inputs[place])) continue;
    const child = draw(item, old);
    drawnFrom.set(child, inputs);
    if (!old) parent.append(child);
    else if (child !== old) old.replaceWith(child);
  }
  for (const extra of children.slice(items.length)) extra.remove();
}
