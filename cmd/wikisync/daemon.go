package main

import "github.com/spf13/cobra"

func (a *app) daemonCommands() []*cobra.Command { return nil }
