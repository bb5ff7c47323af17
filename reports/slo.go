package reports

// An SLO is one kind of latency, over every spec that passed or failed.
type SLO struct {
	Name string `json:"name"`
	// Verdict is empty if there is no limit, and Inconclusive if there is one but no sample.
	Verdict Verdict `json:"verdict,omitempty"`
	// Reason is one line, for a verdict other than Pass.
	Reason string `json:"reason,omitempty"`
	// Samples counts the Unfinished ones too, which rank above every time.
	Samples    int        `json:"samples"`
	Unfinished int        `json:"unfinished"`
	Quantiles  []Quantile `json:"quantiles"`
}

// A Quantile is a sample of an SLO, chosen by nearest rank.
type Quantile struct {
	// Name is "p50", "p90", "p99" or "max".
	Name string `json:"name"`
	// Seconds is nil if that sample is unfinished, or there is none.
	Seconds      *Seconds `json:"seconds"`
	LimitSeconds *Seconds `json:"limitSeconds,omitempty"`
}
