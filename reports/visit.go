package reports

// A Visit records what a run did to an existing cluster.
type Visit struct {
	// Context is the kubeconfig's, and Server its address with no credentials.
	Context string `json:"context"`
	Server  string `json:"server"`
	// Canaries are the nodes that it was allowed to change.
	Canaries []string `json:"canaries,omitempty"`
	// Autoscaler names what adds and removes the cluster's nodes, if one was found.
	Autoscaler string `json:"autoscaler,omitempty"`
	// NotReady are the nodes that were so as the run began or ended.
	NotReady []string `json:"notReady,omitempty"`
	// Unsteady are those of NotReady that were Ready at the run's other end.
	Unsteady []string `json:"unsteady,omitempty"`
	// Notes say which nodes were passed over, and why.
	Notes []string `json:"notes,omitempty"`
	// Recovered is what was done first, to clean up after a run that had died.
	Recovered []string `json:"recovered,omitempty"`
	// Changes are those made outside the run's own namespaces.
	Changes []string `json:"changes,omitempty"`
	// ChangesUnlisted is true if the run died before it could list them, or is still going on.
	ChangesUnlisted bool `json:"changesUnlisted,omitempty"`
	// CleanedUp is true once all of them, and the namespaces, have been seen to be undone.
	CleanedUp bool `json:"cleanedUp"`
	// Cleanup is the command that undoes them otherwise.
	Cleanup    string     `json:"cleanup,omitempty"`
	Bystanders Bystanders `json:"bystanders,omitzero"`
}

// Bystanders says how other people's pods were watched.
type Bystanders struct {
	// Nodes are those that specs were placed on or changed, and Pods counts other people's there.
	Nodes []string `json:"nodes"`
	Pods  int      `json:"pods"`
	// Checked is what would stop the run, and Harm what did, if anything.
	Checked string `json:"checked"`
	Harm    string `json:"harm,omitempty"`
}
