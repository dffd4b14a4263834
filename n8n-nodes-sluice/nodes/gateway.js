'use strict';

/** @import { Context } from 'n8n-workflow' */
/** @typedef {Record<string, any>} Json */

/**
 * Keeps the digits of an integer that a JavaScript number would round, such as a 64-bit id.
 * @param {string} _key
 * @param {unknown} value
 * @param {{source?: string}} [parsed]
 */
function keepDigits(_key, value, parsed) {
  const rounded = typeof value === 'number' && !Number.isSafeInteger(value) && /^-?\d+$/.test(parsed?.source ?? '');
  return rounded ? parsed?.source : value;
}

/**
 * @param {string} text
 * @returns {Json | undefined} nothing if the text is not JSON
 */
function parse(text) {
  try {
    return JSON.parse(text, keepDigits) ?? undefined;
  } catch {
    return undefined;
  }
}

/**
 * Finds the response among the events of a stream, which may hold notifications too.
 * @param {string} stream
 */
function responseIn(stream) {
  for (const event of stream.replace(/\r\n?/g, '\n').split('\n\n')) {
    const data = event.split('\n').filter((line) => line.startsWith('data:'));
    const message = parse(data.map((line) => line.slice('data:'.length)).join('\n'));
    if (message?.result || message?.error) return message;
  }
  return undefined;
}

/**
 * Sends one request, once: a GET, or a POST if there is a body.
 * @param {Context} context
 * @param {string} path below /mcp/servers
 * @param {string} [body]
 * @returns {Promise<Json>}
 */
async function send(context, path, body) {
  const { url } = await context.getCredentials('sluiceApi');
  const response = await context.helpers.httpRequestWithAuthentication.call(context, 'sluiceApi', {
    method: body ? 'POST' : 'GET',
    url: `${url.trim().replace(/\/+$/, '')}/mcp/servers${path}`,
    headers: {
      Accept: 'application/json, text/event-stream',
      'Content-Type': 'application/json',
      'MCP-Protocol-Version': '2025-11-25',
    },
    body,
    encoding: 'text',
    returnFullResponse: true,
    ignoreHttpStatusErrors: true,
    disableFollowRedirect: true,
    abortSignal: context.getExecutionCancelSignal?.(),
  });
  const text = response.body ?? '';
  const answer = response.headers['content-type']?.startsWith('text/event-stream') ? responseIn(text) : parse(text);
  if (answer?.error?.message) throw new Error(answer.error.message);
  if (response.statusCode !== 200) throw new Error(`Sluice answered ${response.statusCode}: ${text.trim().slice(0, 500)}`);
  if (!answer?.[body ? 'result' : 'servers']) {
    throw new Error("The answer is cut short, or is not from Sluice. Check the credential's address");
  }
  return answer;
}

/**
 * @param {Context} context
 * @returns {Promise<Json[]>} the servers that the key may use
 */
async function servers(context) {
  return (await send(context, '')).servers;
}

/**
 * The gateway is stateless, so a request needs no handshake.
 * @param {Context} context
 * @param {string} server
 * @param {string} method
 * @param {string} params as JSON text, so that numbers arrive as they were written
 * @returns {Promise<Json>} the MCP result
 */
async function request(context, server, method, params) {
  // Dots alone would lead to another route.
  if (/^\.*$/.test(server)) throw new Error('Choose a server');
  const body = `{"jsonrpc":"2.0","id":1,"method":${JSON.stringify(method)},"params":${params}}`;
  return (await send(context, `/${encodeURIComponent(server)}`, body)).result;
}

/**
 * The gateway fetches every page, and answers with one.
 * @param {Context} context
 * @param {string} server
 * @param {string} method
 */
function list(context, server, method) {
  return request(context, server, method, '{}');
}

module.exports = { servers, request, list };
