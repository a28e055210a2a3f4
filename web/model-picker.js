import {listModels} from './api.js';
import {byId, describe, find} from './dom.js';
import {changeSetting, setting} from './settings.js';

const picker = find('model', HTMLSelectElement);
const welcome = byId('welcome-text');
const greeting = welcome.textContent ?? '';
const NO_MODELS =
    'There is no chat model yet. Run "burro list --available", then "burro pull NAME".';

/** Empty if there is none, which leaves the choice, or the complaint, to the server. */
export function chosenModel() {
  return picker.value;
}

/** @param {string|undefined} name ignored if the server no longer has it */
export function preferModel(name) {
  if (name && [...picker.options].some(({value}) => value === name)) {
    picker.value = name;
  }
}

async function refreshModels() {
  try {
    const names = await listModels();
    const chosen = picker.value || setting('model');
    if (names.join() !== [...picker.options].map(({value}) => value).join()) {
      picker.replaceChildren(...names.map((name) => new Option(name, name)));
      preferModel(chosen);
    }
    welcome.textContent = names.length > 0 ? greeting : NO_MODELS;
  } catch (error) {
    welcome.textContent = describe(error);
  }
  picker.disabled = picker.length === 0;
}

export function startModelPicker() {
  picker.onchange = () => changeSetting('model', picker.value);
  // A model may have been pulled in a terminal meanwhile, or a key entered in the settings.
  addEventListener('focus', refreshModels);
  byId('settings').addEventListener('close', refreshModels);
  return refreshModels();
}
