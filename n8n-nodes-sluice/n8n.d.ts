// The part of n8n's interface that the node uses. n8n supplies the module at run time.
declare module 'n8n-workflow' {
  export interface Context {
    getNode(): object;
    getCredentials(type: string): Promise<{ url: string }>;
    getExecutionCancelSignal?(): AbortSignal | undefined;
    helpers: {
      httpRequestWithAuthentication(
        this: Context,
        credentialType: string,
        request: object,
      ): Promise<{ statusCode: number; headers: Record<string, string | undefined>; body?: string }>;
    };
  }

  export interface LoadOptionsContext extends Context {
    getCurrentNodeParameter(name: string): unknown;
  }

  export interface ExecuteContext extends Context {
    getInputData(): object[];
    getNodeParameter(name: string, item: number): unknown;
    continueOnFail(): boolean;
  }

  export class NodeOperationError extends Error {
    constructor(node: object, error: Error | string, options?: { itemIndex?: number });
  }
}
