// Remembers how far down each address was read, so that going back returns there.

/** @type {Map<string, number>} */
const depths = new Map();
// While a view loads, the page is too short to say anything of where the reader was.
let arrived = false;

history.scrollRestoration = 'manual';
for (const type of ['scroll', 'click']) addEventListener(type, () => arrived && depths.set(location.hash, scrollY), {capture: true, passive: true});
addEventListener('popstate', leave);
// A link leads to the top, unless it is the way back.
addEventListener('click', ({target}) => {
  const link = target instanceof Element && target.closest('a');
  if (link && !link.closest('.crumbs')) depths.delete(link.hash);
});

export function leave() {
  arrived = false;
}

export function arrive() {
  scrollTo(0, depths.get(location.hash) ?? 0);
  arrived = true;
}
