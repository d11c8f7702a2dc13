// The views of held files and history, by the name that an address gives as `view`.

/** @type {Record<string, (place: import('./view.js').Place) => import('./view.js').View>} */
export const fileViews = {};
