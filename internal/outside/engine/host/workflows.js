// Makes n8n's Workflow of a plan. A comparison or an exploration runs one workflow hundreds of times, so what n8n works out
// from the workflow alone is kept for the next run. Nothing that depends on a run's data is.
'use strict';

const n8n = require('./n8n');

/**
 * @typedef {object} Known What n8n has worked out for one workflow.
 * @property {unknown[]} descriptions Those of each node, by which it did. A pin can give a node the catalogue's in place of its own.
 * @property {unknown[]} parameters Those of each node, with their defaults.
 * @property {Map<string, any>} links Its answers to questions about the links.
 * @property {Set<string>} ready The starts from which it found no node with a missing or invalid parameter.
 */

/** @type {Map<string, Known>} By the workflow's JSON. */
const workflows = new Map();
const maxCharacters = 4 << 20;
let characters = 0;

// Each of these walks the links, and n8n asks for every node that runs and every node that an expression names.
const linkQuestions = ['getHighestNode', 'getParentNodes', 'getChildNodes', 'getNodeConnectionIndexes'];

/**
 * @param {string} key
 * @param {any[]} nodes They have their defaults.
 * @param {unknown[]} descriptions
 */
function keep(key, nodes, descriptions) {
  characters += key.length;
  if (characters > maxCharacters) {
    workflows.clear();
    characters = key.length;
  }
  const known = { descriptions, parameters: structuredClone(nodes.map((node) => node.parameters)), links: new Map(), ready: new Set() };
  workflows.set(key, known);
  return known;
}

/**
 * @param {any} workflow
 * @param {Known} known
 */
function rememberLinks(workflow, { links }) {
  // n8n's answer to one question asks others, on this unchanged view.
  const plain = Object.create(workflow);
  for (const name of linkQuestions) {
    plain[name] = workflow[name];
    workflow[name] = (/** @type {unknown[]} */ ...given) => {
      // In JSON alone, an argument that is left out would look like null.
      const key = JSON.stringify([name, given, given.map((each) => typeof each)]);
      if (!links.has(key)) links.set(key, plain[name](...given));
      const answer = links.get(key);
      return Array.isArray(answer) ? [...answer] : answer && { ...answer };
    };
  }
}

/**
 * @param {any} execute n8n's WorkflowExecute.
 * @param {Known} known
 */
function rememberReadiness(execute, { ready }) {
  const check = execute.checkReadyForExecution.bind(execute);
  execute.checkReadyForExecution = (/** @type {unknown} */ workflow, /** @type {unknown} */ start) => {
    const key = JSON.stringify(start);
    const issues = ready.has(key) ? null : check(workflow, start);
    if (issues === null) ready.add(key);
    return issues;
  };
}

/**
 * @param {import('./run').Plan} plan Its nodes become the workflow's, and get their defaults.
 * @param {import('./nodes').NodeTypes} nodeTypes
 * @returns {{workflow: any, known: Known}}
 */
function newWorkflow(plan, nodeTypes) {
  /** @type {any[]} */
  const nodes = plan.workflow.nodes;
  const key = JSON.stringify(plan.workflow);
  const descriptions = nodes.map((node) => nodeTypes.getByNameAndVersion(node.type, node.typeVersion)?.description);
  let known = workflows.get(key);
  if (known?.descriptions.some((description, index) => description !== descriptions[index])) known = undefined;
  // n8n leaves the parameters of a node as they are if it is not told the node's type.
  const typesToFillIn = known ? { getByNameAndVersion() {} } : nodeTypes;
  const workflow = new n8n.workflow.Workflow({ ...plan.workflow, active: true, nodeTypes: typesToFillIn });
  workflow.nodeTypes = nodeTypes;
  if (known) {
    // The run gets a copy, as a node or an expression may change parameters in place.
    for (const [index, parameters] of structuredClone(known.parameters).entries()) nodes[index].parameters = parameters;
  } else {
    known = keep(key, nodes, descriptions);
  }
  rememberLinks(workflow, known);
  return { workflow, known };
}

module.exports = { newWorkflow, rememberReadiness };
