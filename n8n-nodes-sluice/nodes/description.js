'use strict';

/** @param {string} operation */
const onlyFor = (operation) => ({ displayOptions: { show: { operation: [operation] } } });

/**
 * A required drop-down that the gateway fills.
 * @param {string} loadOptionsMethod
 * @param {string[]} loadOptionsDependsOn
 */
const choice = (loadOptionsMethod, ...loadOptionsDependsOn) => ({
  type: 'options',
  typeOptions: { loadOptionsMethod, loadOptionsDependsOn },
  required: true,
  default: '',
});

module.exports = {
  displayName: 'Sluice',
  name: 'sluice',
  icon: 'fa:plug',
  group: ['transform'],
  version: 1,
  subtitle: '={{ $parameter.server + ": " + ($parameter.toolName || $parameter.operation) }}',
  description: 'Use the tools, prompts and resources of an MCP server through Sluice',
  defaults: { name: 'Sluice' },
  inputs: ['main'],
  outputs: ['main'],
  usableAsTool: true,
  credentials: [{ name: 'sluiceApi', required: true }],
  properties: [
    {
      displayName: 'Operation',
      name: 'operation',
      type: 'options',
      noDataExpression: true,
      default: 'callTool',
      options: [
        { name: 'Call Tool', value: 'callTool', action: 'Call a tool' },
        { name: 'Get Prompt', value: 'getPrompt', action: 'Get a prompt' },
        { name: 'List Prompts', value: 'listPrompts', action: 'List prompts' },
        { name: 'List Resource Templates', value: 'listResourceTemplates', action: 'List resource templates' },
        { name: 'List Resources', value: 'listResources', action: 'List resources' },
        { name: 'List Tools', value: 'listTools', action: 'List tools' },
        { name: 'Read Resource', value: 'readResource', action: 'Read a resource' },
      ],
    },
    { displayName: 'Server', name: 'server', ...choice('getServers'), description: "A server from Sluice's config.yaml" },
    { displayName: 'Tool', name: 'toolName', ...choice('getTools', 'server'), ...onlyFor('callTool') },
    {
      displayName: 'Arguments',
      name: 'toolArguments',
      type: 'json',
      default: '{}',
      description: "A JSON object that fits the tool's input schema",
      ...onlyFor('callTool'),
    },
    { displayName: 'Prompt', name: 'promptName', ...choice('getPrompts', 'server'), ...onlyFor('getPrompt') },
    {
      displayName: 'Arguments',
      name: 'promptArguments',
      type: 'json',
      default: '{}',
      description: 'A JSON object whose values are strings',
      ...onlyFor('getPrompt'),
    },
    { displayName: 'Resource URI', name: 'resourceUri', type: 'string', required: true, default: '', ...onlyFor('readResource') },
  ],
};
