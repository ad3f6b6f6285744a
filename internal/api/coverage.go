package api

// Coverage says how many of the agents' recent writes a hook or an adapter bound to a session.
type Coverage struct {
	Days   int             `json:"days"`
	Agents []AgentCoverage `json:"agents"`
	Cut    bool            `json:"cut,omitempty"` // there were too many entries to count them all
}

// AgentCoverage counts one agent's writes.
type AgentCoverage struct {
	Name   string `json:"name"`
	Writes int    `json:"writes"`
	Bound  int    `json:"bound"`
}
