"""The bridge to bots written for the SmartBots 2023 contest."""
