package check

import (
	"math"

	"github.com/sluice-mcp/sluice/internal/base/js"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/schedule"
)

var intervalLimits = map[string]float64{
	"secondsInterval": 59, "minutesInterval": 59, "hoursInterval": 23, "daysInterval": 31, "weeksInterval": math.MaxInt32, "monthsInterval": math.MaxInt32,
}

// intervalsCheckedFrom is the version of the Schedule Trigger that began to refuse long intervals.
const intervalsCheckedFrom = 1.3

var invalidSchedule = &Rule{
	Code: "invalid-schedule", Severity: Error, Area: Nodes,
	Doc: "n8n cannot activate a trigger with a malformed cron expression, an interval that is too long for its unit, or polling more than once a minute.",
	param: func(p *pass, n *node, param *catalog.Param) {
		v := param.Value
		scope := param.Scope
		limit := intervalLimit(n, param)
		switch {
		case !isFixed(v):
		case limit > 0:
			if number := js.ToNumber(v); number < 1 || number > limit && (n.config.Version >= intervalsCheckedFrom || param.Name == "secondsInterval") {
				p.report(n, param.Path(), "%q is %s, which is out of range.", param.Name, show(v)).advise("It takes 1 to %.0f; for more, use a larger unit.", limit)
			}
		case scope.Group != nil && (param.Name == "cronExpression" || param.Name == "expression" && n.isBuiltIn("scheduleTrigger")):
			cron, fault := schedule.ParseCron(v.Text())
			if scope.Parent.Name == "pollTimes" && len(cron.Seconds) > 1 {
				fault = "n8n polls at most once a minute, so the second must be one number."
			}
			if fault != "" && !n.followsFromStray(param) {
				p.report(n, param.Path(), "n8n refuses the cron expression %s.", show(v)).advise("%s", fault)
			}
		}
	},
}

// intervalLimit is the highest value of a Schedule Trigger's interval, and 0 for any other parameter.
func intervalLimit(n *node, param *catalog.Param) float64 {
	if param.Type != "number" || !n.isBuiltIn("scheduleTrigger") {
		return 0
	}
	return intervalLimits[param.Name]
}
