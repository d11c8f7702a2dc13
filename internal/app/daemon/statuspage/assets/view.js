// What app.js asks of a view.

/**
 * @typedef {{bundle: string} & Record<string, string | undefined>} Place The parameters in the address.
 *
 * @typedef {object} View
 * @property {() => string} name The window's title.
 * @property {(signal: AbortSignal) => Promise<void>} load Called at first, every 1.5 seconds, and after each action.
 * @property {() => unknown} draw Elements, or nothing until a load has succeeded.
 * @property {boolean} [still] Leaves out the load every 1.5 seconds.
 *
 * @typedef {{code: string, message?: string, hint?: string, bundle?: string, troubled?: boolean}} Failure What api.js throws.
 */

export {};
