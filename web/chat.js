// A conversation as data. Its messages form a tree and are only ever added, so that editing and
// regenerating lose nothing, and a message's index is its name.

/**
 * @typedef {object} Message
 * @property {number} parent the index of the message before it, or START
 * @property {'user'|'assistant'} role
 * @property {string} content
 * @property {string} [reasoning]
 * @property {string} [model]
 * @property {string} [ending] 'stop', 'length' or 'cancelled'; absent until a reply has ended
 * @property {string} [error]
 * @property {import('./api.js').Timings} [timings]
 *
 * @typedef {object} Chat
 * @property {number} version
 * @property {string} id
 * @property {string} title
 * @property {number} updated in milliseconds since 1970
 * @property {Message[]} messages
 * @property {number} last the index of the message that ends the branch on show
 */

const START = -1;
const FORMAT_VERSION = 1;
const TITLE_LENGTH = 60;

export function newId() {
  return crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
}

/** @returns {Chat} */
export function newChat() {
  return {version: FORMAT_VERSION, id: newId(), title: '', updated: 0, messages: [], last: START};
}

/**
 * @param {Chat} chat
 * @param {Message} message
 */
export function addMessage(chat, message) {
  chat.title ||= [...message.content.trim().split('\n')[0]].slice(0, TITLE_LENGTH).join('');
  chat.updated = Date.now();
  chat.last = chat.messages.push(message) - 1;
  return chat.last;
}

/**
 * The indices of the messages that lead to `last`, and its own.
 * @param {Chat} chat
 */
export function branch(chat, last = chat.last) {
  const indices = [];
  for (let index = last; index !== START; index = chat.messages[index].parent) {
    indices.push(index);
  }
  return indices.reverse();
}

/**
 * The indices of a message and its alternatives, oldest first.
 * @param {Chat} chat
 * @param {number} index
 */
export function versionsOf({messages}, index) {
  return [...messages.keys()].filter((other) => messages[other].parent === messages[index].parent);
}

/**
 * Shows the newest branch that goes through a message.
 * @param {Chat} chat
 * @param {number} index
 */
export function chooseVersion(chat, index) {
  const descendants = new Set([index]);
  chat.last = index;
  for (const [other, {parent}] of chat.messages.entries()) {
    if (descendants.has(parent)) {
      descendants.add(other);
      chat.last = other;
    }
  }
}

/**
 * @param {any} value
 * @param {number} end
 */
function isIndexBefore(value, end) {
  return Number.isInteger(value) && value >= START && value < end;
}

/**
 * @param {any} value
 * @param {number} index
 */
function isMessage(value, index) {
  const texts = ['reasoning', 'model', 'ending', 'error'];
  return ['user', 'assistant'].includes(value?.role) && isIndexBefore(value.parent, index) &&
      typeof value.content === 'string' &&
      texts.every((name) => typeof (value[name] ?? '') === 'string') &&
      Object.values(value.timings ?? {}).every((figure) => typeof (figure ?? 0) === 'number');
}

/**
 * @param {any} value from storage or from a file
 * @returns {Chat}
 */
export function checkChat(value) {
  if (value?.version > FORMAT_VERSION) {
    throw new Error('it was saved by a newer burro');
  }
  const isValid = value?.version === FORMAT_VERSION && typeof value.id === 'string' &&
      /^\w+$/.test(value.id) && typeof value.title === 'string' && Number.isFinite(value.updated) &&
      Array.isArray(value.messages) && value.messages.every(isMessage) &&
      isIndexBefore(value.last, value.messages.length);
  if (!isValid) {
    throw new Error('it is damaged, or not from this page');
  }
  return value;
}
