package reports

// A Shard is one of the runs that share the chosen specs between them.
type Shard struct {
	// Index is from 1 to Count.
	Index int `json:"index"`
	Count int `json:"count"`
	// Chosen has the ids of the specs of all the shards.
	Chosen []string `json:"chosen"`
}

// Joined says which shards a report was made of.
type Joined struct {
	// Seeds has the seed of each shard in turn, and nil for one that is missing.
	Seeds []*int64 `json:"seeds"`
}
