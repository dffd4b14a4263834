package problem

// The codes of preparing and executing runs of registered workflows.
const (
	IdempotencyConflict         Code = "IDEMPOTENCY_CONFLICT"
	RetryNotApplicable          Code = "RETRY_NOT_APPLICABLE"
	ReconciliationNotApplicable Code = "RECONCILIATION_NOT_APPLICABLE"
	ResultNotAvailable          Code = "RESULT_NOT_AVAILABLE"
	ArgumentsTooLarge           Code = "ARGUMENTS_TOO_LARGE"
	DispatchIndeterminate       Code = "DISPATCH_INDETERMINATE"
	EnvironmentNotFound         Code = "ENVIRONMENT_NOT_FOUND"
)
