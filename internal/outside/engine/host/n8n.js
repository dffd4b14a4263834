// Loads n8n's packages, and gives them what a server would.
'use strict';

const fs = require('node:fs');
const Module = require('node:module');
const os = require('node:os');
const path = require('node:path');

const folders = process.argv.slice(2).map((folder) => path.resolve(folder));

/**
 * @param {string} name A package, or a file in one.
 * @returns {string} Its path in the first folder that has it.
 */
function locate(name) {
  return folders.map((folder) => path.join(folder, name)).find(fs.existsSync) ?? path.join(folders[0], name);
}

/**
 * @param {string} name
 * @param {string} [user] The package whose own copy is wanted.
 * @returns {any}
 */
function load(name, user = 'n8n-core') {
  return Module.createRequire(path.join(locate(user), 'index.js'))(name);
}

// Nodes load these as they start, for features that never run here. They are native or large, so they are not installed.
const absent = /^(sqlite3|isolated-vm|@n8n\/typeorm|@sentry\/|@azure\/|@aws-sdk\/)/;
const modules = /** @type {any} */ (Module);
const loadModule = modules._load;
modules._load = (/** @type {string} */ name, /** @type {unknown[]} */ ...rest) => {
  try {
    return loadModule(name, ...rest);
  } catch (error) {
    if (absent.test(name)) return {};
    throw error;
  }
};

// Libraries look for their settings in the home folder, of which the child may not even know the name.
Object.assign(os, { homedir: () => '/n8n' });

load('reflect-metadata');
const workflow = load('n8n-workflow');
const core = load('n8n-core');

// Every expression gets $now and $today, for which the system is asked for a time zone's offset. That is slow, and as the
// clock stands still it is the same few questions again and again.
const zones = load('luxon', 'n8n-workflow').IANAZone.prototype;
const { offset } = zones;
/** @type {Map<string, number>} */
const offsets = new Map();
const maxOffsets = 1000;
zones.offset = function (/** @type {unknown} */ time) {
  if (typeof time !== 'number') return offset.call(this, time);
  const key = `${this.name} ${time}`;
  if (offsets.size > maxOffsets) offsets.clear();
  if (!offsets.has(key)) offsets.set(key, offset.call(this, time));
  return offsets.get(key);
};

async function start() {
  const { Container } = load('@n8n/di');
  // The real one would write an encryption key to disk.
  Container.set(core.InstanceSettings, {
    n8nFolder: '/n8n', encryptionKey: 'rehearsal', hmacSignatureSecret: 'rehearsal', instanceId: 'rehearsal', instanceType: 'main',
  });
  Container.get(core.BinaryDataConfig).mode = 'default';
  // Files stay in memory. The service's own init would make a folder for them all the same.
  Container.get(core.BinaryDataService).mode = 'default';
}

/** @type {Map<string, any>} */
const loaded = new Map();

/**
 * @param {string} type Such as n8n-nodes-base.set.
 * @returns {any} n8n's own class for the node, with all its versions, or undefined.
 */
function nodeType(type) {
  if (!loaded.has(type)) {
    const dot = type.lastIndexOf('.');
    const folder = locate(type.slice(0, dot));
    const known = require(path.join(folder, 'dist/known/nodes.json'))[type.slice(dot + 1)];
    loaded.set(type, known && new (require(path.join(folder, known.sourcePath))[known.className])());
  }
  return loaded.get(type);
}

/** @param {{type: string, version: number}} node A tool such as httpRequestTool has the versions of its node. */
function lacks({ type, version }) {
  const found = nodeType(type) ?? nodeType(type.replace(/Tool$/, ''));
  return found?.nodeVersions ? !found.nodeVersions[version] : ![found?.description.version].flat().includes(version);
}

module.exports = { workflow, core, load, locate, start, nodeType, lacks, release: require(locate('n8n-core/package.json')).version };
