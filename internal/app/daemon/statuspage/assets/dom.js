// @ts-nocheck
// Builds and updates elements. A string only ever becomes a text node or an attribute's value.

// These are set on the element itself, since their attributes hold only a first value, or code.
const properties = ['key', 'value', 'checked', 'onclick', 'onchange', 'oninput', 'onsubmit'];

// h('p.note.wide', {title: 'x'}, child, ...) makes an element. False and absent children are left out.
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag);
  element.given = {};
  if (classes.length) element.className = classes.join(' ');
  for (const child of children.flat(Infinity)) {
    if (child) element.append(child);
  }
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (properties.includes(name)) element[name] = element.given[name] = value;
    else if (value !== false && value != null) element.setAttribute(name, value === true ? '' : value);
  }
  return element;
}

// patch gives parent these children, keeping the elements that it can, so that
// focus, selection and open details outlast an update. An element with a key is
// reused only for that key: a focused button must not come to mean another file.
export function patch(parent, children) {
  const wanted = children.flat(Infinity).filter(Boolean);
  const identity = node => `${node.nodeName} ${node.key ?? ''}`;
  const spare = new Map();
  for (const node of [...parent.childNodes].reverse()) {
    if (!spare.has(identity(node))) spare.set(identity(node), []);
    spare.get(identity(node)).push(node);
  }
  const nodes = wanted.map(node => update(spare.get(identity(node))?.pop(), node));
  for (const node of [...spare.values()].flat()) node.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function update(old, fresh) {
  if (!old) return fresh;
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return old;
  }
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && name !== 'open') old.removeAttribute(name);
  }
  for (const {name, value} of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  for (const name of Object.keys({...old.given, ...fresh.given})) {
    if (old[name] !== fresh.given[name]) old[name] = fresh.given[name] ?? null;
  }
  old.given = fresh.given;
  patch(old, [...fresh.childNodes]);
  return old;
}

export function download(name, content) {
  const href = URL.createObjectURL(new Blob([content], {type: 'application/octet-stream'}));
  h('a', {href, download: name}).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
