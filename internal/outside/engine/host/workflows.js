// Makes n8n's Workflow of a plan. A comparison or an exploration runs one plan hundreds of times, so what n8n works out
// from the workflow alone is kept for the next run. Nothing that depends on a run's data is.
'use strict';

const n8n = require('./n8n');

/**
 * @typedef {object} Known What n8n has worked out for one plan.
 * @property {unknown[]} parameters Those of each node, with their defaults.
 * @property {Map<string, any>} links Its answers to questions about the links.
 * @property {Set<string>} ready The starts from which it found no node with a missing or invalid parameter.
 */

/** @type {Map<string, Known>} By the JSON of the workflow and its roles, which name the nodes' descriptions. */
const plans = new Map();
const maxCharacters = 4 << 20;
let characters = 0;

// Each of these walks the links, and n8n asks for every node that runs and every node that an expression names.
const linkQuestions = ['getHighestNode', 'getParentNodes', 'getChildNodes', 'getNodeConnectionIndexes'];

/**
 * @param {string} key
 * @param {any[]} nodes They have their defaults.
 */
function keep(key, nodes) {
  characters += key.length;
  if (characters > maxCharacters) {
    plans.clear();
    characters = key.length;
  }
  const known = { parameters: structuredClone(nodes.map((node) => node.parameters)), links: new Map(), ready: new Set() };
  plans.set(key, known);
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
  const key = JSON.stringify([plan.workflow, plan.roles]);
  let known = plans.get(key);
  // n8n leaves the parameters of a node as they are if it is not told the node's type.
  const typesToFillIn = known ? { getByNameAndVersion() {} } : nodeTypes;
  const workflow = new n8n.workflow.Workflow({ ...plan.workflow, active: true, nodeTypes: typesToFillIn });
  workflow.nodeTypes = nodeTypes;
  if (known) {
    // The run gets a copy, as a node or an expression may change parameters in place.
    const parameters = structuredClone(known.parameters);
    for (const [index, node] of plan.workflow.nodes.entries()) {
      node.parameters = parameters[index];
      nodeTypes.getByNameAndVersion(node.type, node.typeVersion);
    }
  } else {
    known = keep(key, plan.workflow.nodes);
  }
  rememberLinks(workflow, known);
  return { workflow, known };
}

module.exports = { newWorkflow, rememberReadiness };
